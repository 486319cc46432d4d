#pragma once

#include <optional>
#include <string>

#include "host/fault_facts.h"

namespace coretriage::host {

struct UncaughtException {
  std::string type;
  std::string message;  ///< Empty if it cannot be had without running the program's code.
};

/// The C++ exception for which std::terminate was called. Nothing if the thread is not in std::terminate, or if it
/// was called without one.
[[nodiscard]] std::optional<UncaughtException> read_uncaught_exception(const Process& process,
                                                                       const StoppedThread& thread);

}  // namespace coretriage::host
