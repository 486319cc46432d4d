#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "coretriage/model/crash.h"
#include "logs/stacks/text_stack.h"

namespace coretriage::logs {

/// All that a text says about the end of one process.
struct Transcript {
  CrashKind kind = CrashKind::backtrace;
  std::string signal;          ///< The last one.
  std::string earlier_signal;  ///< One that a handler caught before it.
  ThreadLabel failed_thread;
  HostFacts facts;
  std::string time;
  std::optional<std::int64_t> pid;
  std::optional<std::int64_t> rank;
  std::vector<TextStack> stacks;

  /// Takes the place of the last stack if that got no frames. Returns the new one's index.
  std::size_t add_stack(const ThreadLabel& label);
  [[nodiscard]] bool has_frames() const { return !stacks.empty() && !stacks.front().empty(); }
};

/// The thread that failed comes first, and is the focus.
[[nodiscard]] Crash to_crash(const Transcript& transcript, symbols::Symbolizer& symbolizer);

}  // namespace coretriage::logs
