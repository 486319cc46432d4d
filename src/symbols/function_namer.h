#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "elf/dwarf_file.h"

namespace coretriage::symbols {

/// Names the function of a debugging entry, following its abstract origin and its declaration.
class FunctionNamer {
 public:
  explicit FunctionNamer(elf::DwarfFile& dwarf) : dwarf_(dwarf) {}

  /// As `Frame::function` holds it. Empty if the entry has no name.
  [[nodiscard]] std::string qualified_name(Dwarf_Die function, unsigned depth = 0);
  /// The name of its ELF symbol.
  [[nodiscard]] std::string_view symbol_name(Dwarf_Die function);
  /// The entry, then each one that it completes, ending with the declaration.
  [[nodiscard]] std::vector<Dwarf_Die> origins(Dwarf_Die function);

 private:
  std::string_view first_text(const std::vector<Dwarf_Die>& entries, std::initializer_list<unsigned> attributes);
  std::vector<Dwarf_Die> ancestors(Dwarf_Die entry);
  std::string qualifier(Dwarf_Die declaration, bool call_operator, unsigned depth);

  elf::DwarfFile& dwarf_;
  /// Entries have no link to their parents, so these are found from above. Keyed by the parent's place in memory.
  std::unordered_map<const void*, std::vector<Dwarf_Die>> children_;
};

}  // namespace coretriage::symbols
