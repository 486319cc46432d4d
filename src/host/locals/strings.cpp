#include "host/locals/strings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "model/text.h"

namespace coretriage::host::locals {
namespace {

/// `setenv` and shells keep copies of the environment outside the block that the kernel made.
bool is_environment_entry(std::string_view text) {
  const std::size_t end = text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  return end != std::string_view::npos && end >= 2 && text[end] == '=';
}

}  // namespace

std::string quote(std::string_view text, char mark) {
  std::string quoted(1, mark);
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text.front());
    const std::size_t length = utf8_length(text);
    if (text.front() == mark || text.front() == '\\') {
      quoted += {'\\', text.front()};
    } else if (const std::size_t named = std::string_view("\n\t\r").find(text.front());
               named != std::string_view::npos) {
      quoted += {'\\', "ntr"[named]};
    } else if (length == 0 || byte < ' ' || byte == 0x7f) {
      quoted += fmt::format("\\{:03o}", byte);
    } else {
      quoted += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return quoted + mark;
}

std::optional<std::string> show_text(std::string_view text) {
  if (is_environment_entry(text)) return std::nullopt;
  return quote(text.substr(0, kMaxShownStringBytes)) + (text.size() > kMaxShownStringBytes ? "..." : "");
}

std::optional<std::string> show_c_string(const io::AddressSpace& memory, Address address) {
  const auto text = memory.c_string(address, kMaxShownStringBytes + 1);
  auto shown = text ? show_text(*text) : std::nullopt;
  if (shown && text->size() <= kMaxShownStringBytes && !memory.read<char>(address + text->size())) *shown += "...";
  return shown;
}

std::string show_std_string(const Storage& storage, bool cxx11) {
  constexpr Address kOldHeaderSize = 24;
  std::array<std::uint64_t, 2> fields{};
  auto& [data, length] = fields;
  if (const auto lost = storage.read(0, std::as_writable_bytes(std::span(fields).first(cxx11 ? 2 : 1)))) {
    return std::string(*lost);
  }
  const io::AddressSpace& memory = storage.memory();
  if (!cxx11) length = memory.word(data - kOldHeaderSize).value_or(UINT64_MAX);
  const bool fits = cxx11 || length <= memory.word(data - kOldHeaderSize + 8).value_or(0);
  std::string text(std::min<std::uint64_t>(length, kMaxShownStringBytes + 1), '\0');
  if (!fits || length > UINT32_MAX || memory.read<char>(data + length) != '\0' ||
      memory.copy(data, std::as_writable_bytes(std::span(text))) != text.size()) {
    return std::string(kNotShown);
  }
  return show_text(text).value_or(std::string(kNotShown));
}

}  // namespace coretriage::host::locals
