#pragma once

// The lines around a backtrace: what the process, the shell and the debugger say of its end.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "coretriage/model/host_facts.h"

namespace coretriage::logs {

/// How a text names a thread. It may give any of these.
struct ThreadLabel {
  std::optional<std::int64_t> number;  ///< The debugger's own.
  std::optional<std::int64_t> tid;
  std::string name;
  bool current = false;  ///< The text says that this is the one that failed.
};

struct SignalMessage {
  enum class Speaker {
    live_debugger,  ///< "Program received signal ...": the process may yet go on.
    debugger,       ///< "Program terminated with signal ..."
    interpreter,    ///< "Fatal Python error: ..."
    shell,          ///< "Aborted (core dumped)": the last line of all.
  };

  Speaker speaker = Speaker::debugger;
  std::string signal;
  ThreadLabel thread;
  std::optional<std::int64_t> pid;
};

[[nodiscard]] std::optional<SignalMessage> parse_signal_message(std::string_view text);
/// The fault signal that a free-form line mentions, such as a crash handler prints: "caught signal 11".
[[nodiscard]] std::optional<std::string> mentioned_signal(std::string_view text);
/// What glibc or libstdc++ prints just before it aborts.
[[nodiscard]] std::optional<HostFacts> parse_last_words(std::string_view text);
/// A line that introduces the frames of a thread.
[[nodiscard]] std::optional<ThreadLabel> parse_thread_heading(std::string_view text);
/// gdb's "[Switching to ...]" and "[Current thread is ...]".
[[nodiscard]] std::optional<ThreadLabel> parse_thread_switch(std::string_view text);

}  // namespace coretriage::logs
