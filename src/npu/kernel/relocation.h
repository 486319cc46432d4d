#pragma once

#include <cstdint>
#include <vector>

#include "elf/image.h"

namespace coretriage::npu {

/// A copy of an unlinked kernel object that libdw can read: every loaded section has an address of its own, code
/// first, and the symbols and debug sections agree with them. The code itself is left as it is.
/// Throws `Error` for a relocation that it does not know, because the lines would be wrong.
[[nodiscard]] io::Blob link_for_debugging(const elf::Image& object);

/// The entries of a symbol or relocation table. A cut entry at the end is left out.
template <class Entry>
[[nodiscard]] std::vector<Entry> entries_of(const elf::Section& table) {
  io::ByteReader reader(table.bytes, table.name);
  std::vector<Entry> entries(table.bytes.size() / sizeof(Entry));
  for (Entry& entry : entries) entry = reader.read<Entry>();
  return entries;
}

/// Null if the file has none.
[[nodiscard]] const elf::Section* symbol_table_of(const elf::Image& image);

}  // namespace coretriage::npu
