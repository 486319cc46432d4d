#include "host/python/line_table.h"

#include <algorithm>

#include "coretriage/error.h"

namespace coretriage::host::python {
namespace {

/// Six bits a byte, lowest first; the lowest bit of the whole is the sign.
std::int64_t read_signed_varint(io::ByteReader& table) {
  std::int64_t value = 0;
  for (unsigned shift = 0;; shift += 6) {
    if (shift > 30) table.fail("number too long");
    const std::int64_t byte = table.u8();
    value |= (byte & 63) << shift;
    if ((byte & 64) == 0) return (value & 1) != 0 ? -(value >> 1) : value >> 1;
  }
}

std::int64_t read_signed_byte(io::ByteReader& table) {
  const std::int64_t byte = table.u8();
  return byte < 128 ? byte : byte - 256;
}

}  // namespace

Lines::Lines(LineTable format, io::Bytes table, std::int64_t first_line) : first_line_(first_line) {
  const io::ByteReader reader(table, "line table");
  try {
    if (format == LineTable::lnotab) read_lnotab(reader);
    if (format == LineTable::ranges) read_ranges(reader);
    if (format == LineTable::locations) read_locations(reader);
  } catch (const Error&) {
    // Instructions past the damage have no line.
  }
}

// Pairs of steps: so many bytes further on, the line changes by so much.
void Lines::read_lnotab(io::ByteReader table) {
  std::int64_t end = 0;
  std::int64_t line = first_line_;
  while (!table.empty()) {
    end += table.u8();
    runs_.push_back({end, line});
    line += read_signed_byte(table);
  }
  runs_.push_back({INT64_MAX, line});
}

// Pairs of a length and the change of line that holds for it.
void Lines::read_ranges(io::ByteReader table) {
  constexpr std::int64_t kNoLine = -128;
  std::int64_t end = 0;
  std::int64_t line = first_line_;
  while (!table.empty()) {
    end += table.u8();
    const std::int64_t change = read_signed_byte(table);
    if (change != kNoLine) line += change;
    runs_.push_back({end, change == kNoLine ? 0 : line});
  }
}

// Entries of varying size, of which only the first byte has its top bit set. It holds the form and the length.
void Lines::read_locations(io::ByteReader table) {
  constexpr unsigned kOneLine = 10;
  constexpr unsigned kNoColumns = 13;
  constexpr unsigned kNoLocation = 15;
  std::int64_t end = 0;
  std::int64_t line = first_line_;
  while (!table.empty()) {
    const unsigned head = table.u8();
    if (head < 128) continue;
    const unsigned form = (head >> 3) & 15;
    if (form >= kOneLine && form < kNoColumns) line += form - kOneLine;
    if (form >= kNoColumns && form < kNoLocation) line += read_signed_varint(table);
    end += 2 * ((head & 7) + 1);
    runs_.push_back({end, form == kNoLocation ? 0 : line});
  }
}

std::uint32_t Lines::at(std::int64_t offset) const {
  const auto run = std::ranges::upper_bound(runs_, offset, {}, &Run::end);
  const std::int64_t line = offset < 0 ? first_line_ : run == runs_.end() ? 0 : run->line;
  return line > 0 && line <= INT32_MAX ? static_cast<std::uint32_t>(line) : 0;
}

}  // namespace coretriage::host::python
