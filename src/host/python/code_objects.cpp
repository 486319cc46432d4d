#include "host/python/code_objects.h"

#include <vector>

#include "io/text_decoding.h"

namespace coretriage::host::python {
namespace {

constexpr std::uint64_t kMaxNameLength = 4096;
constexpr std::uint64_t kMaxLineTableBytes = std::uint64_t{4} << 20;
constexpr std::size_t kMaxCodeBytes = std::size_t{32} << 20;

/// Python keeps a byte of a file name that is not UTF-8 as a surrogate.
void append_character(char32_t character, std::string& text) {
  if (character >= 0xdc80 && character <= 0xdcff) {
    text += static_cast<char>(character & 0xff);
  } else {
    const bool valid = character < 0xd800 || (character > 0xdfff && character <= 0x10ffff);
    io::append_code_point(valid ? character : U'\ufffd', text);
  }
}

}  // namespace

const Code* CodeObjects::at(Address address) {
  const auto [entry, added] = known_.try_emplace(address);
  std::optional<Code>& code = entry->second;
  if (added && bytes_read_ < kMaxCodeBytes) code = read(address);
  return code ? &*code : nullptr;
}

std::optional<std::string> CodeObjects::read_string(Address field) const {
  const Address object = memory_.word(field).value_or(0);
  const auto length = memory_.word(object + kObjectLength);
  const unsigned state = memory_.read<std::uint8_t>(object + kStringState).value_or(0);
  const unsigned width = (state >> 2) & 7;
  const bool compact = (state & 0x20) != 0;
  const bool ascii = (state & 0x40) != 0;
  if (!length || *length > kMaxNameLength || (width != 1 && width != 2 && width != 4)) return std::nullopt;

  // An instance of a subclass of str points to its characters.
  const Address start = compact ? object + (ascii ? layout_.ascii_text : layout_.compact_text)
                                : memory_.word(object + layout_.compact_text).value_or(0);
  std::vector<std::byte> bytes(*length * width);
  if (memory_.copy(start, bytes) != bytes.size()) return std::nullopt;
  std::string text;
  for (io::ByteReader characters(bytes, "string"); !characters.empty();) {
    append_character(width == 1 ? characters.u8() : width == 2 ? characters.u16() : characters.u32(), text);
  }
  return text;
}

std::optional<Code> CodeObjects::read(Address address) {
  auto name = read_string(address + layout_.code_name);
  auto file = read_string(address + layout_.code_file);
  const auto first_line = memory_.read<std::int32_t>(address + layout_.code_first_line);
  if (!name || !file || !first_line) return std::nullopt;

  Code code{std::move(*name), std::move(*file)};
  const Address table = memory_.word(address + layout_.code_line_table).value_or(0);
  const std::uint64_t size = memory_.word(table + kObjectLength).value_or(UINT64_MAX);
  std::vector<std::byte> bytes(size <= kMaxLineTableBytes ? size : 0);
  if (memory_.copy(table + kBytesData, bytes) == size) code.lines = Lines(layout_.line_table, bytes, *first_line);
  if (layout_.line_table == LineTable::locations) {
    code.first_traceable =
        2 * std::int64_t{memory_.read<std::int32_t>(address + layout_.code_first_traceable).value_or(0)};
  }
  bytes_read_ += sizeof code + code.name.size() + code.file.size() + bytes.size();
  return code;
}

}  // namespace coretriage::host::python
