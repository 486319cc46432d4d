#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "symbols/binary.h"
#include "symbols/function_namer.h"
#include "symbols/scope_finder.h"

namespace coretriage::symbols {

/// What DWARF's call-site entries say about calls, above all those that leave no frame.
class CallSites {
 public:
  using SymbolFinder = std::function<std::optional<Symbol>(std::string_view name)>;

  CallSites(elf::DwarfFile& dwarf, ScopeFinder& scopes, FunctionNamer& namer, SymbolFinder find_symbol);

  [[nodiscard]] std::optional<CallTarget> target(Address return_address);
  [[nodiscard]] std::vector<Address> tail_calls(Address entry, Address callee);
  [[nodiscard]] std::vector<Address> tail_calls(Address entry, std::span<const std::string> callee_symbols);

 private:
  struct Search;

  std::optional<Dwarf_Die> function_at(Address address);
  std::optional<CallTarget> target_of(Dwarf_Die site);
  std::vector<Address> only_chain(Address entry, Search search);
  void follow_jump(Dwarf_Die site, Search& search);
  void explore(Dwarf_Die function, Search& search);

  elf::DwarfFile& dwarf_;
  ScopeFinder& scopes_;
  FunctionNamer& namer_;
  SymbolFinder find_symbol_;
};

}  // namespace coretriage::symbols
