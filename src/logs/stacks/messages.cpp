#include "logs/stacks/messages.h"

#include <array>
#include <utility>

#include "logs/cursor.h"
#include "model/signals.h"
#include "model/text.h"

namespace coretriage::logs {
namespace {

constexpr std::size_t kMaxLastWordsBytes = 4096;

/// Takes what `strsignal` calls a fault off the front of a text. Most Ascend servers speak English or Chinese.
std::optional<std::string> take_signal_description(TextCursor& cursor) {
  constexpr auto kDescriptions = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"Segmentation fault", "SIGSEGV"},
      {"段错误", "SIGSEGV"},
      {"Aborted", "SIGABRT"},
      {"已放弃", "SIGABRT"},
      {"已中止", "SIGABRT"},
      {"Bus error", "SIGBUS"},
      {"总线错误", "SIGBUS"},
      {"Illegal instruction", "SIGILL"},
      {"非法指令", "SIGILL"},
      {"Floating point exception", "SIGFPE"},
      {"Floating-point exception", "SIGFPE"},
      {"浮点数例外", "SIGFPE"},
      {"Trace/breakpoint trap", "SIGTRAP"},
  });
  for (const auto& [description, signal] : kDescriptions) {
    if (cursor.skip(description)) return std::string(signal);
  }
  return std::nullopt;
}

std::string quoted_name(std::string_view text) {
  TextCursor cursor{text};
  return std::string(cursor.take_until("\"") ? cursor.take_until("\"").value_or("") : "");
}

ThreadLabel gdb_thread(std::optional<std::int64_t> number, std::string_view text) {
  const auto lwp = decimal_after(text, "LWP ");
  return {number, lwp ? lwp : decimal_after(text, "(process "), quoted_name(text)};
}

std::optional<SignalMessage> debugger_signal(std::string_view text) {
  TextCursor cursor{text};
  SignalMessage message;
  if (cursor.skip("Thread ")) {
    message.thread = gdb_thread(cursor.take_decimal(), text);
    if (!message.thread.number || !cursor.take_until(" received signal ")) return std::nullopt;
    message.speaker = SignalMessage::Speaker::live_debugger;
  } else if (cursor.skip("Program received signal ")) {
    message.speaker = SignalMessage::Speaker::live_debugger;
  } else if (!cursor.skip("Program terminated with signal ")) {
    return std::nullopt;
  }
  const auto number = cursor.take_decimal();  // Before gdb 7.7.
  message.signal = number ? signal_name(*number) : cursor.take_while(is_word_character);
  return message.signal.starts_with("SIG") ? std::optional(message) : std::nullopt;
}

/// "Aborted (core dumped)", or from a script "run.sh: line 3: 4711 Segmentation fault   ./app".
std::optional<SignalMessage> shell_signal(std::string_view text) {
  TextCursor cursor{text};
  SignalMessage message{.speaker = SignalMessage::Speaker::shell};
  if ((cursor.take_until(": line ") || cursor.take_until(": 行 ")) && cursor.take_decimal() && cursor.skip(":")) {
    cursor.take_while(is_blank_character);
    message.pid = cursor.take_decimal();
    if (!message.pid || !cursor.skip(" ")) return std::nullopt;
  } else {
    cursor = {text};
  }
  const auto signal = take_signal_description(cursor);
  const bool dumped = starts_with_any(trim(cursor.rest), {"(core dumped)", "(核心已转储)", "（核心已转储）", "(吐核)"});
  if (!signal || !(dumped || message.pid || text == "Segmentation fault")) return std::nullopt;
  message.signal = *signal;
  return message;
}

bool is_glibc_abort_message(std::string_view text) {
  if (text.ends_with("' failed.")) return contains(text, ": Assertion `");
  if (text.starts_with("*** ")) return contains_any(text, {" detected ***", "*** Error in `"});
  return starts_with_any(text, {"free(): invalid", "free(): double free", "free(): corrupted", "malloc(): ",
                                "realloc(): ", "munmap_chunk(): ", "malloc_consolidate(): ", "Fatal glibc error: ",
                                "double free or corruption", "corrupted size vs.", "corrupted double-linked"});
}

}  // namespace

std::optional<SignalMessage> parse_signal_message(std::string_view text) {
  if (TextCursor cursor{text}; cursor.skip("Fatal Python error: ")) {
    // Anything but a signal is the interpreter's own fatal error, after which it aborts.
    return SignalMessage{SignalMessage::Speaker::interpreter, take_signal_description(cursor).value_or("SIGABRT")};
  }
  if (auto message = debugger_signal(text)) return message;
  return shell_signal(text);
}

std::optional<std::string> mentioned_signal(std::string_view text) {
  if (TextCursor cursor{text}; cursor.take_until("SIG")) {
    std::string name = "SIG" + std::string(cursor.take_while(is_capital));
    if (is_fault_signal(name)) return name;
  }
  TextCursor cursor{text};
  if (!cursor.take_until("ignal")) return std::nullopt;
  cursor.take_while([](char c) { return c == ' ' || c == ':' || c == '=' || c == '('; });
  const auto number = cursor.take_decimal();
  if (number && is_fault_signal(signal_name(*number))) return signal_name(*number);
  return take_signal_description(cursor);
}

std::optional<HostFacts> parse_last_words(std::string_view text) {
  text = text.substr(0, kMaxLastWordsBytes);
  HostFacts facts;
  // Output that lacked a final line end may stand before the message.
  if (TextCursor cursor{text}; cursor.take_until("terminate called after throwing an instance of '")) {
    facts.exception_type = cursor.take_until("'").value_or(cursor.rest);
  } else if (is_glibc_abort_message(text) ||
             is_any_of(text, {"pure virtual method called", "terminate called without an active exception"})) {
    facts.abort_message = text;
  } else {
    return std::nullopt;
  }
  return facts;
}

std::optional<ThreadLabel> parse_thread_heading(std::string_view text) {
  if (text.ends_with("(most recent call first):")) return ThreadLabel{.current = !text.starts_with("Thread ")};
  TextCursor cursor{text};
  if (cursor.skip("Stack trace of thread ")) return ThreadLabel{.tid = cursor.take_decimal()};
  if (!cursor.skip("Thread ")) return std::nullopt;
  auto number = cursor.take_decimal();
  if (cursor.skip(".")) number = cursor.take_decimal();
  if (!number || !starts_with_any(cursor.rest, {" (Thread ", " (LWP ", " (process "})) return std::nullopt;
  return gdb_thread(number, cursor.rest);
}

std::optional<ThreadLabel> parse_thread_switch(std::string_view text) {
  TextCursor cursor{text};
  if (cursor.skip("[Switching to thread ")) return gdb_thread(cursor.take_decimal(), text);
  if (!cursor.skip("[Current thread is ") && !cursor.skip("[Switching to ")) return std::nullopt;
  ThreadLabel label = gdb_thread(cursor.take_decimal(), text);
  label.current = true;
  return label;
}

}  // namespace coretriage::logs
