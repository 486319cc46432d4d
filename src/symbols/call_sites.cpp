#include "symbols/call_sites.h"

#include <dwarf.h>

namespace coretriage::symbols {
namespace {

bool has_any(Dwarf_Die die, std::initializer_list<unsigned> attributes) {
  return std::ranges::any_of(attributes, [&](unsigned attribute) { return dwarf_hasattr(&die, attribute) != 0; });
}

void collect_sites(Dwarf_Die scope, std::vector<Dwarf_Die>& sites, unsigned depth) {
  elf::for_each_child(scope, [&](Dwarf_Die child) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) sites.push_back(child);
    if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) && depth < kMaxScopeDepth) {
      collect_sites(child, sites, depth + 1);
    }
  });
}

std::vector<Dwarf_Die> sites_in(Dwarf_Die function) {
  std::vector<Dwarf_Die> sites;
  collect_sites(function, sites, 0);
  return sites;
}

std::optional<Address> return_address_of(Dwarf_Die site) {
  if (const auto address = elf::number(site, DW_AT_call_return_pc)) return address;
  if (const auto address = elf::number(site, DW_AT_low_pc)) return address;
  // clang gives the jump of a tail call itself; one past its start leads back into it.
  const auto jump = elf::number(site, DW_AT_call_pc);
  return jump ? std::optional(*jump + 1) : std::nullopt;
}

}  // namespace

struct CallSites::Search {
  const void* goal = nullptr;
  std::span<const std::string> goal_symbols;
  std::vector<Address> path;
  std::vector<std::vector<Address>> chains;
  unsigned functions_left = 64;
  bool doubt = false;
};

CallSites::CallSites(elf::DwarfFile& dwarf, ScopeFinder& scopes, FunctionNamer& namer, SymbolFinder find_symbol)
    : dwarf_(dwarf), scopes_(scopes), namer_(namer), find_symbol_(std::move(find_symbol)) {}

std::optional<Dwarf_Die> CallSites::function_at(Address address) {
  const auto scopes = scopes_.find(address);
  if (!scopes || scopes->chain.empty()) return std::nullopt;
  return scopes->chain.front();
}

std::optional<CallTarget> CallSites::target_of(Dwarf_Die site) {
  auto callee = dwarf_.follow(site, DW_AT_call_origin);
  if (!callee) callee = dwarf_.follow(site, DW_AT_abstract_origin);
  if (!callee) return std::nullopt;
  CallTarget target;
  // The first range is the entry; a cold part may lie at a lower address.
  elf::for_each_range(*callee, [&](Address start, Address /*end*/) { target.entry = target.entry.value_or(start); });
  if (!target.entry || target.entry == 0U) target = {.symbol = std::string(namer_.symbol_name(*callee))};
  return target;
}

std::optional<CallTarget> CallSites::target(Address return_address) {
  const auto function = function_at(return_address - 1);
  if (!function) return std::nullopt;
  for (const Dwarf_Die& site : sites_in(*function)) {
    if (return_address_of(site) == return_address) return target_of(site);
  }
  return std::nullopt;
}

void CallSites::follow_jump(Dwarf_Die site, Search& search) {
  const auto from = return_address_of(site);
  auto target = target_of(site);
  search.doubt = !from || !target;
  if (search.doubt) return;
  if (const auto symbol = target->entry ? std::nullopt : find_symbol_(target->symbol)) target->entry = symbol->address;
  const auto next = target->entry ? function_at(*target->entry) : std::nullopt;
  search.path.push_back(*from);
  if (next ? next->addr == search.goal : std::ranges::count(search.goal_symbols, target->symbol) > 0) {
    search.chains.emplace_back(search.path.rbegin(), search.path.rend());
  } else if (next) {
    explore(*next, search);
  } else {
    // A jump into another binary, such as a final `free`, does not come back to this one.
    search.doubt = target->entry.has_value();
  }
  search.path.pop_back();
}

void CallSites::explore(Dwarf_Die function, Search& search) {
  const bool lists_them_all = has_any(function, {DW_AT_call_all_calls, DW_AT_call_all_tail_calls,
                                                 DW_AT_GNU_all_call_sites, DW_AT_GNU_all_tail_call_sites});
  search.doubt = !lists_them_all || search.functions_left-- == 0;
  for (const Dwarf_Die& site : sites_in(function)) {
    if (!search.doubt && has_any(site, {DW_AT_call_tail_call, DW_AT_GNU_tail_call})) follow_jump(site, search);
  }
}

std::vector<Address> CallSites::only_chain(Address entry, Search search) {
  const auto first = function_at(entry);
  if (!first || first->addr == search.goal) return {};
  explore(*first, search);
  return !search.doubt && search.chains.size() == 1 ? search.chains.front() : std::vector<Address>{};
}

std::vector<Address> CallSites::tail_calls(Address entry, Address callee) {
  const auto last = function_at(callee);
  return last ? only_chain(entry, {.goal = last->addr}) : std::vector<Address>{};
}

std::vector<Address> CallSites::tail_calls(Address entry, std::span<const std::string> callee_symbols) {
  return only_chain(entry, {.goal_symbols = callee_symbols});
}

}  // namespace coretriage::symbols
