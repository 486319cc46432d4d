#include "logs/stacks/stackcore_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <vector>

#include "logs/cursor.h"
#include "model/names.h"
#include "model/signals.h"
#include "model/text.h"

namespace coretriage::logs {
namespace {

std::string time_from_epoch(std::int64_t seconds) {
  const std::time_t time = seconds;
  std::tm parts{};
  std::array<char, 32> text{};
  if (gmtime_r(&time, &parts) == nullptr) return {};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%S", &parts)};
}

/// "stackcore_tracer_<signal>_<tid>_<program>_<yyyymmddhhmmss...>.txt", after its prefix.
void read_host_file_name(TextCursor name, Transcript& transcript) {
  if (const auto signal = name.take_decimal()) transcript.signal = signal_name(*signal);
  if (name.skip("_")) transcript.failed_thread.tid = name.take_decimal();
  const std::size_t last = name.rest.rfind('_');
  if (!name.rest.starts_with('_') || last == 0) return;
  transcript.facts.command = name.rest.substr(1, last - 1);
  const std::string_view stamp = name.rest.substr(last + 1);
  if (!TextCursor{stamp}.skip_shape("99999999999999")) return;
  transcript.time = fmt::format("{}-{}-{}T{}:{}:{}", stamp.substr(0, 4), stamp.substr(4, 2), stamp.substr(6, 2),
                                stamp.substr(8, 2), stamp.substr(10, 2), stamp.substr(12, 2));
}

/// "stackcore.<program>.<pid>.<signal>.<epoch>". The program's name may hold dots, and a copy may have a suffix.
void read_device_file_name(std::string_view name, Transcript& transcript) {
  std::vector<std::string_view> parts = split(name, '.');
  while (!parts.empty() && !TextCursor{parts.back()}.take_decimal()) parts.pop_back();
  if (parts.size() < 5) return;
  const auto number = [&](std::size_t from_end) { return TextCursor{parts[parts.size() - from_end]}.take_decimal(); };
  if (!number(2) || !number(3)) return;
  transcript.time = time_from_epoch(number(1).value_or(0));
  transcript.signal = signal_name(number(2).value_or(0));
  transcript.pid = number(3);
  transcript.facts.command = join({parts.begin() + 1, parts.end() - 3}, ".");
}

std::optional<Address> take_hex_word(TextCursor& cursor) {
  TextCursor ahead = cursor;
  const auto value = ahead.skip("0x") ? parse_hex(ahead.take_while(is_word_character)) : std::nullopt;
  if (!value) return std::nullopt;
  ahead.skip(":");
  ahead.take_while(is_blank_character);
  cursor = ahead;
  return value;
}

/// Reads addr2line's "function at file:line", in which question marks stand for what is unknown.
void read_source_place(std::string_view text, std::string_view separator, Frame& frame) {
  const std::size_t split_at = text.rfind(separator);
  const std::string_view function = trim(text.substr(0, split_at));
  if (!function.starts_with('?')) frame.function = function_name(function);
  if (split_at == std::string_view::npos) return;
  const std::string_view place = text.substr(split_at + separator.size());
  const std::size_t colon = place.rfind(':');
  const std::int64_t line = TextCursor{place.substr(colon + 1)}.take_decimal().value_or(0);
  if (colon == std::string_view::npos || line == 0 || line > UINT32_MAX) return;
  frame.file = place.substr(0, colon);
  frame.line = static_cast<std::uint32_t>(line);
}

}  // namespace

Transcript transcript_from_file_name(std::string_view name) {
  Transcript transcript{.kind = CrashKind::stackcore};
  TextCursor cursor{base_name(name)};
  if (cursor.skip("stackcore_tracer_")) {
    read_host_file_name(cursor, transcript);
  } else if (starts_with_any(cursor.rest, {"stackcore.", "coretrace."})) {
    read_device_file_name(cursor.rest, transcript);
  }
  return transcript;
}

std::optional<ThreadLabel> parse_stackcore_thread(std::string_view text) {
  TextCursor cursor{text};
  ThreadLabel label;
  if (cursor.skip("PID ")) {
    label.tid = cursor.take_decimal();
    if (cursor.skip(" TGID ") && cursor.take_until(" comm ")) label.name = cursor.rest;
  } else if (cursor.skip("Thread ") && cursor.take_decimal() && cursor.skip(" (")) {
    label.tid = cursor.take_decimal();
    if (cursor.skip(", ") && cursor.rest != "unknown)") label.name = cursor.rest.substr(0, cursor.rest.rfind(')'));
  }
  return label.tid ? std::optional(label) : std::nullopt;
}

std::optional<ListedFrame> parse_stackcore_frame(std::string_view text) {
  if (text == "Ignore") return ListedFrame{};
  TextCursor cursor{text};
  Frame frame{.pc = take_hex_word(cursor)};
  if (const auto base = take_hex_word(cursor); base && frame.pc) {
    const std::size_t open = cursor.rest.ends_with(')') ? cursor.rest.find(" (") : std::string_view::npos;
    frame.module = cursor.rest.substr(0, open);
    if (!frame.module.empty() && frame.pc >= base) frame.offset = *frame.pc - *base;
    const std::string_view name = open == std::string_view::npos ? "" : cursor.rest.substr(open + 2);
    if (name != "deleted)") frame.function = function_name(name.substr(0, name.rfind(')')));
  } else if (const std::size_t from = cursor.rest.rfind(" from "); from != std::string_view::npos) {
    frame.module = cursor.rest.substr(from + 6);
    read_source_place(cursor.rest.substr(0, from), " in ", frame);
  } else if (!frame.pc) {
    return std::nullopt;
  }
  return ListedFrame{std::move(frame)};
}

std::optional<ListedFrame> parse_resolved_coretrace_frame(std::string_view text) {
  TextCursor cursor{text};
  Frame frame{.pc = take_hex_word(cursor)};
  const std::size_t gap = cursor.rest.rfind("  ");
  if (!frame.pc || gap == std::string_view::npos) return std::nullopt;
  frame.module = cursor.rest.substr(gap + 2);
  cursor.rest = cursor.rest.substr(0, gap);
  take_hex_word(cursor);
  if (cursor.skip("(inlined by) ")) frame.pc.reset();
  read_source_place(cursor.rest, " at ", frame);
  return ListedFrame{std::move(frame)};
}

}  // namespace coretriage::logs
