#pragma once

#include <map>
#include <string>
#include <vector>

#include "coretriage/model/crash.h"
#include "host/backtrace.h"

namespace coretriage::host {

/// The way back from a thread of the report to the core.
struct ThreadLinks {
  const ThreadState* state = nullptr;
  std::vector<FrameSource> sources;
};

struct CrashReading {
  Crash crash;
  std::map<std::string, ThreadLinks, std::less<>> threads;  ///< By name.
};

/// Every fact that rules and renderers need.
[[nodiscard]] CrashReading read_crash(const Process& process, Unwinder& unwinder);

}  // namespace coretriage::host
