#include "io/bytes.h"

#include <fmt/core.h>

#include <algorithm>

#include "coretriage/error.h"
#include "model/text.h"

namespace coretriage::io {

std::string to_hex(Bytes bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  text.reserve(bytes.size() * 2);
  for (const std::byte byte : bytes) {
    text += kDigits[std::to_integer<std::size_t>(byte) >> 4];
    text += kDigits[std::to_integer<std::size_t>(byte) & 15];
  }
  return text;
}

std::vector<std::byte> from_hex(std::string_view digits) {
  std::vector<std::byte> bytes(digits.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = static_cast<std::byte>(parse_hex(digits.substr(2 * i, 2)).value_or(0));
  return bytes;
}

Bytes clamp(Bytes bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset >= bytes.size()) return {};
  return bytes.subspan(offset, std::min<std::uint64_t>(size, bytes.size() - offset));
}

ByteReader ByteReader::take_array(std::uint64_t count, std::uint64_t entry_size) {
  if (entry_size != 0 && count > remaining() / entry_size) {
    fail(fmt::format("{} entries of {} bytes needed, {} bytes remain", count, entry_size, remaining()));
  }
  return {take(count * entry_size), what_};
}

std::string_view ByteReader::c_string() {
  const std::string_view rest = as_text(bytes_.subspan(position_));
  const auto end = rest.find('\0');
  if (end == std::string_view::npos) fail("a string has no end");
  position_ += end + 1;
  return rest.substr(0, end);
}

void ByteReader::fail(std::string_view problem) const {
  throw Error(fmt::format("{}+{:#x}: {}", what_, position_, problem));
}

void ByteReader::fail_short(std::uint64_t needed) const {
  fail(fmt::format("{} bytes needed, {} remain", needed, remaining()));
}

}  // namespace coretriage::io
