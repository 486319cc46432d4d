#include "host/locals/types.h"

#include <dwarf.h>

#include "elf/dwarf_file.h"

namespace coretriage::host::locals {
namespace {

constexpr std::size_t kMaxTypeNameLength = 200;

/// Entries have no link to their parents, but lie after them and before their parents' next siblings.
std::optional<Dwarf_Die> child_holding(Dwarf_Die parent, Dwarf_Die entry) {
  std::optional<Dwarf_Die> holder;
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0 && child.addr <= entry.addr;
       status = dwarf_siblingof(&child, &child)) {
    holder = child;
  }
  return holder;
}

std::string named_type(Dwarf_Die type) {
  const std::string_view name = name_of_entry(type);
  if (name.empty()) return dwarf_tag(&type) == DW_TAG_enumeration_type ? "enum {...}" : "{...}";
  std::string scope = dwarf_tag(&type) == DW_TAG_base_type ? "" : scope_of(type);
  if (scope == "std::__cxx11::") scope = "std::";
  if (scope == "std::" && name.starts_with("basic_string<char,")) return "std::string";
  return scope + std::string(name);
}

std::string array_bounds(Dwarf_Die array) {
  std::string bounds;
  elf::for_each_child(array, [&](Dwarf_Die range) {
    const auto last = elf::number(range, DW_AT_upper_bound);
    const auto count = last ? *last + 1 : elf::number(range, DW_AT_count);
    if (bounds.size() < kMaxTypeNameLength) bounds += "[" + (count ? std::to_string(*count) : "") + "]";
  });
  return bounds;
}

std::string spell_type_of(Dwarf_Die entry, unsigned depth) {
  auto type = referred(entry, DW_AT_type);
  if (!type) return "void";
  if (depth > kMaxNesting) return "?";
  const auto inner = [&] { return spell_type_of(*type, depth + 1); };
  const auto qualified = [&](const std::string& qualifier) {
    std::string name = inner();
    if (name.starts_with(qualifier + " ") && !name.ends_with('*')) return name;
    return name.ends_with('*') ? name + " " + qualifier : qualifier + " " + name;
  };
  switch (dwarf_tag(&*type)) {
    case DW_TAG_pointer_type: {
      const std::string target = inner();
      return target.ends_with(" (...)") ? target.substr(0, target.size() - 5) + "(*)(...)" : target + "*";
    }
    case DW_TAG_reference_type:
      return inner() + "&";
    case DW_TAG_rvalue_reference_type:
      return inner() + "&&";
    case DW_TAG_const_type:
      return qualified("const");
    case DW_TAG_volatile_type:
      return qualified("volatile");
    case DW_TAG_atomic_type:
      return qualified("_Atomic");
    case DW_TAG_restrict_type:
      return inner();
    case DW_TAG_array_type:
      return inner() + array_bounds(*type);
    case DW_TAG_subroutine_type:
      return inner() + " (...)";
    case DW_TAG_ptr_to_member_type:
      return "pointer to member";
    default:
      return named_type(*type);
  }
}

}  // namespace

std::optional<Dwarf_Die> referred(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute value;
  Dwarf_Die target;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, attribute, &value), &target) == nullptr) return std::nullopt;
  // With -fdebug-types-section a unit holds only a stub of each type.
  if (dwarf_attr(&target, DW_AT_signature, &value) != nullptr) dwarf_formref_die(&value, &target);
  return target;
}

std::string_view name_of_entry(Dwarf_Die entry) {
  const char* name = dwarf_diename(&entry);
  return name == nullptr ? "" : name;
}

bool has_flag(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute value;
  bool flag = false;
  return dwarf_formflag(dwarf_attr_integrate(&entry, attribute, &value), &flag) == 0 && flag;
}

std::optional<Dwarf_Die> plain_type_of(Dwarf_Die entry) {
  auto type = referred(entry, DW_AT_type);
  for (unsigned depth = 0; type && depth < kMaxNesting; ++depth) {
    const int tag = dwarf_tag(&*type);
    if (tag != DW_TAG_typedef && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
        tag != DW_TAG_restrict_type && tag != DW_TAG_atomic_type) {
      return type;
    }
    type = referred(*type, DW_AT_type);
  }
  return std::nullopt;
}

std::optional<std::uint64_t> size_of(Dwarf_Die type) {
  Dwarf_Word size = 0;
  return dwarf_aggregate_size(&type, &size) == 0 ? std::optional(size) : std::nullopt;
}

std::string scope_of(Dwarf_Die type) {
  Dwarf_Attribute declaration;
  dwarf_formref_die(dwarf_attr(&type, DW_AT_specification, &declaration), &type);
  Dwarf_Die unit;
  if (dwarf_diecu(&type, &unit, nullptr, nullptr) == nullptr) return {};
  std::string scope;
  auto holder = child_holding(unit, type);
  for (unsigned depth = 0; holder && holder->addr != type.addr && depth < kMaxNesting; ++depth) {
    const std::string_view name = name_of_entry(*holder);
    if (dwarf_tag(&*holder) == DW_TAG_subprogram) return {};
    if (!name.empty()) scope += std::string(name) + "::";
    holder = child_holding(*holder, type);
  }
  return scope;
}

std::string type_name_of(Dwarf_Die entry) {
  const std::string name = spell_type_of(entry, 0);
  return name.size() <= kMaxTypeNameLength ? name : name.substr(0, kMaxTypeNameLength) + "...";
}

}  // namespace coretriage::host::locals
