#include "logs/stacks/frame_lines.h"

#include "logs/cursor.h"
#include "model/names.h"
#include "model/text.h"

namespace coretriage::logs {
namespace {

/// Takes `open`, some text and `close` off the end of a line, and returns the text.
std::optional<std::string_view> take_last_group(std::string_view& text, std::string_view open, char close) {
  const std::size_t start = text.rfind(open);
  if (start == std::string_view::npos || !text.ends_with(close)) return std::nullopt;
  const std::string_view inside = text.substr(start + open.size(), text.size() - start - open.size() - 1);
  text = trim(text.substr(0, start));
  return inside;
}

/// Crash handlers put numbers and labels before the path.
std::string_view path_at_end(std::string_view text) {
  if (starts_with_any(text, {"/", "./", "../"})) return text;
  const std::size_t absolute = text.find(" /");
  return text.substr((absolute == std::string_view::npos ? text.rfind(' ') : absolute) + 1);
}

}  // namespace

std::optional<ListedFrame> parse_glibc_frame(std::string_view text) {
  text = trim(text);
  const auto address = take_last_group(text, "[0x", ']');
  ListedFrame listed;
  listed.frame.pc = address ? parse_hex(*address) : std::nullopt;
  if (!listed.frame.pc) return std::nullopt;

  const auto place = take_last_group(text, "(", ')');
  listed.frame.module = path_at_end(text);
  if (!place || place->empty()) {
    // glibc leaves the offset out for an executable that is loaded at its link-time address.
    listed.frame.offset = listed.frame.pc;
    return contains(listed.frame.module, "/") ? std::optional(listed) : std::nullopt;
  }
  const std::size_t plus = place->rfind('+');
  const auto offset = plus == std::string_view::npos ? std::nullopt : parse_number(place->substr(plus + 1));
  if (!offset || listed.frame.module.empty()) return std::nullopt;
  if (plus == 0) {
    listed.frame.offset = offset;
  } else {
    listed.symbol = place->substr(0, plus);
    listed.symbol_offset = *offset;
    listed.frame.function = function_name(listed.symbol);
  }
  return listed;
}

std::optional<Frame> parse_systemd_frame(std::string_view text) {
  const auto place = take_last_group(text, " (", ')');
  TextCursor module{place.value_or("")};
  TextCursor call{text};
  const auto name = module.take_until(" + 0x");
  const auto address = call.take_until(" ");
  if (!name || !address || !address->starts_with("0x")) return std::nullopt;
  Frame frame{.pc = parse_hex(*address), .offset = parse_hex(module.rest)};
  if (!frame.pc || !frame.offset) return std::nullopt;
  if (call.rest != "n/a") frame.function = function_name(call.rest);
  if (*name != "n/a") frame.module = *name;
  return frame;
}

std::optional<Frame> parse_faulthandler_frame(std::string_view text) {
  TextCursor cursor{trim(text)};
  const auto file = cursor.skip("File \"") ? cursor.take_until("\", line ") : std::nullopt;
  const std::int64_t line = cursor.take_decimal().value_or(0);
  cursor.skip("???");
  if (!file || line > UINT32_MAX || !cursor.skip(" in ")) return std::nullopt;
  return Frame{.function = std::string(cursor.rest),
               .file = std::string(*file),
               .line = static_cast<std::uint32_t>(line),
               .language = "python"};
}

}  // namespace coretriage::logs
