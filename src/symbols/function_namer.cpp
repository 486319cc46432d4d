#include "symbols/function_namer.h"

#include <dwarf.h>

#include <algorithm>

#include "model/names.h"
#include "symbols/scope_finder.h"

namespace coretriage::symbols {
namespace {

constexpr unsigned kMaxOrigins = 8;

}  // namespace

std::vector<Dwarf_Die> FunctionNamer::origins(Dwarf_Die function) {
  std::vector<Dwarf_Die> entries{function};
  while (entries.size() < kMaxOrigins) {
    auto next = dwarf_.follow(entries.back(), DW_AT_abstract_origin);
    if (!next) next = dwarf_.follow(entries.back(), DW_AT_specification);
    if (!next) break;
    entries.push_back(*next);
  }
  return entries;
}

std::string_view FunctionNamer::first_text(const std::vector<Dwarf_Die>& entries,
                                           std::initializer_list<unsigned> attributes) {
  for (const unsigned attribute : attributes) {
    for (const Dwarf_Die& entry : entries) {
      if (const std::string_view text = dwarf_.text(entry, attribute); !text.empty()) return text;
    }
  }
  return {};
}

std::string_view FunctionNamer::symbol_name(Dwarf_Die function) {
  return first_text(origins(function), {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name});
}

std::string FunctionNamer::qualified_name(Dwarf_Die function, unsigned depth) {
  const std::vector<Dwarf_Die> entries = origins(function);
  const std::string_view linkage = first_text(entries, {DW_AT_linkage_name, DW_AT_MIPS_linkage_name});
  if (linkage.starts_with("_Z")) {
    if (std::string demangled = function_name(linkage); !demangled.starts_with("_Z")) return demangled;
  }
  std::string name(first_text(entries, {DW_AT_name}));
  if (name.empty()) return function_name(linkage);
  Dwarf_Die unit;
  const int language = dwarf_srclang(dwarf_diecu(&function, &unit, nullptr, nullptr));
  const bool plain_c =
      language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 || language == DW_LANG_C11;
  if (plain_c || depth > kMaxOrigins) return name;
  return qualifier(entries.back(), name.starts_with("operator()"), depth) + name;
}

std::vector<Dwarf_Die> FunctionNamer::ancestors(Dwarf_Die entry) {
  std::vector<Dwarf_Die> found;
  Dwarf_Die parent;
  if (dwarf_diecu(&entry, &parent, nullptr, nullptr) == nullptr) return found;
  while (found.size() < kMaxScopeDepth) {
    const auto [known, fresh] = children_.try_emplace(parent.addr);
    std::vector<Dwarf_Die>& children = known->second;
    if (fresh) elf::for_each_child(parent, [&](Dwarf_Die child) { children.push_back(child); });
    const auto after = std::ranges::upper_bound(children, entry.addr, {}, &Dwarf_Die::addr);
    if (after == children.begin() || (after - 1)->addr == entry.addr) break;
    parent = *(after - 1);
    found.push_back(parent);
  }
  return found;
}

std::string FunctionNamer::qualifier(Dwarf_Die declaration, bool call_operator, unsigned depth) {
  std::string prefix;
  bool member = false;
  for (Dwarf_Die scope : ancestors(declaration)) {
    const std::string name(dwarf_.text(scope, DW_AT_name));
    switch (dwarf_tag(&scope)) {
      case DW_TAG_namespace:
        prefix += (name.empty() ? "(anonymous namespace)" : name) + "::";
        break;
      case DW_TAG_subprogram:
        prefix = qualified_name(scope, depth + 1) + "::";
        break;
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
      case DW_TAG_union_type:
        member = true;
        prefix += (name.empty() ? (call_operator ? "{lambda}" : "{unnamed type}") : name) + "::";
        break;
      default:
        break;
    }
  }
  // An exported function without a mangled name is `extern "C"`, whatever namespace declares it.
  const bool c_linkage = !member && elf::number(declaration, DW_AT_external).value_or(0) != 0 &&
                         dwarf_hasattr(&declaration, DW_AT_linkage_name) == 0 && prefix.find('(') == std::string::npos;
  return c_linkage ? std::string() : prefix;
}

}  // namespace coretriage::symbols
