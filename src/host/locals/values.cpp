#include "host/locals/values.h"

#include <dwarf.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "elf/dwarf_file.h"
#include "host/locals/strings.h"
#include "host/locals/types.h"
#include "model/text.h"

namespace coretriage::host::locals {
namespace {

constexpr std::size_t kMaxShownMembers = 32;

/// The bits of a storage that hold a number: all of its bytes, or a bit field.
struct BitRange {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

std::uint64_t low_bits(std::uint64_t value, std::uint64_t count) {
  return count >= 64 ? value : value & ((std::uint64_t{1} << count) - 1);
}

/// Reads up to 64 bits and passes them to `show`, or says why there are none.
std::string with_bits(const Storage& storage, BitRange bits, const auto& show) {
  const std::uint64_t shift = bits.first % 8;
  if (bits.count == 0 || bits.count > 64 - shift) return std::string(kNotShown);
  std::uint64_t word = 0;
  const auto bytes = std::as_writable_bytes(std::span(&word, 1)).first((shift + bits.count + 7) / 8);
  if (const auto lost = storage.read(bits.first / 8, bytes)) return std::string(*lost);
  return show(low_bits(word >> shift, bits.count));
}

std::string show_integer(std::uint64_t value, std::uint64_t bit_count, bool is_signed) {
  const std::uint64_t unused = 64 - bit_count;
  return is_signed ? std::to_string(static_cast<std::int64_t>(value << unused) >> unused) : std::to_string(value);
}

bool is_signed(Dwarf_Die type) {
  const std::uint64_t encoding = elf::number(type, DW_AT_encoding).value_or(0);
  return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

/// Only plain `char` is text: `uint8_t` and `int8_t` are numbers, and pointers to them lead to data.
bool is_character(std::optional<Dwarf_Die> type) {
  return type && dwarf_tag(&*type) == DW_TAG_base_type && is_any_of(name_of_entry(*type), {"char", "char8_t"});
}

std::string show_base(Dwarf_Die type, std::uint64_t value, std::uint64_t bit_count) {
  switch (elf::number(type, DW_AT_encoding).value_or(0)) {
    case DW_ATE_float:
      if (bit_count == 32) return fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(value)));
      return bit_count == 64 ? fmt::format("{}", std::bit_cast<double>(value)) : std::string(kNotShown);
    case DW_ATE_boolean:
      return value > 1 ? std::to_string(value) : value == 1 ? "true" : "false";
    case DW_ATE_signed:
    case DW_ATE_signed_char:
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
      return show_integer(value, bit_count, is_signed(type)) +
             (is_character(type) ? " " + quote(std::string(1, static_cast<char>(value)), '\'') : "");
    default:
      return std::string(kNotShown);
  }
}

std::string show_enumerator(Dwarf_Die type, std::uint64_t value, std::uint64_t bit_count) {
  std::string name;
  elf::for_each_child(type, [&](Dwarf_Die enumerator) {
    const auto number = elf::number(enumerator, DW_AT_const_value);
    if (name.empty() && number && low_bits(*number, bit_count) == value) name = name_of_entry(enumerator);
  });
  return name.empty() ? show_integer(value, bit_count, is_signed(plain_type_of(type).value_or(type))) : name;
}

std::string show_pointer(Dwarf_Die type, Address value, const io::AddressSpace& memory) {
  const auto text = is_character(plain_type_of(type)) ? show_c_string(memory, value) : std::nullopt;
  return hex(value) + (text ? " " + *text : "");
}

std::string show_array(Dwarf_Die type, const Storage& storage) {
  unsigned dimensions = 0;
  elf::for_each_child(type, [&](Dwarf_Die /*range*/) { ++dimensions; });
  const auto size = size_of(type);
  if (!is_character(plain_type_of(type)) || dimensions != 1 || size.value_or(0) == 0) return std::string(kNotShown);
  std::string text(std::min<std::uint64_t>(size.value_or(0), kMaxShownStringBytes + 1), '\0');
  if (const auto lost = storage.read(0, std::as_writable_bytes(std::span(text)))) return std::string(*lost);
  return show_text(std::string_view(text).substr(0, text.find('\0'))).value_or(std::string(kNotShown));
}

/// The members of the standard library's classes tell a user nothing. Nothing for one whose members do.
std::optional<std::string> show_library_class(Dwarf_Die type, const Storage& storage) {
  const std::string scope = scope_of(type);
  const std::string_view name = name_of_entry(type);
  if (!scope.starts_with("std::") || name.starts_with("pair<")) return std::nullopt;
  if (name.starts_with("basic_string<char,") && is_any_of(scope, {"std::", "std::__cxx11::"})) {
    return show_std_string(storage, scope != "std::");
  }
  const bool owns_pointer = name.starts_with("shared_ptr<") || (name.starts_with("unique_ptr<") && size_of(type) == 8);
  return owns_pointer ? with_bits(storage, {0, 64}, hex) : std::string(kNotShown);
}

/// Nothing for a static member or a virtual base, which lie elsewhere.
std::optional<std::uint64_t> member_offset(Dwarf_Die member) {
  if (has_flag(member, DW_AT_declaration) || elf::number(member, DW_AT_virtuality).value_or(0) != 0)
    return std::nullopt;
  return dwarf_hasattr(&member, DW_AT_data_member_location) != 0 ? elf::number(member, DW_AT_data_member_location) : 0;
}

std::optional<BitRange> bit_field_of(Dwarf_Die member) {
  const auto count = elf::number(member, DW_AT_bit_size);
  if (!count) return std::nullopt;
  // Before DWARF 4, and in clang's output for gdb, the offset counts from the top of the field's storage unit.
  const auto from_top = elf::number(member, DW_AT_bit_offset);
  if (!from_top) return BitRange{elf::number(member, DW_AT_data_bit_offset).value_or(0), *count};
  return BitRange{8 * elf::number(member, DW_AT_byte_size).value_or(0) - *from_top - *count, *count};
}

std::string show_entry(Dwarf_Die entry, const Storage& storage, bool nested);

void add_members(Dwarf_Die type, const Storage& storage, std::vector<std::string>& members, unsigned& bases) {
  elf::for_each_child(type, [&](Dwarf_Die member) {
    const int tag = dwarf_tag(&member);
    const auto offset = tag == DW_TAG_member || tag == DW_TAG_inheritance ? member_offset(member) : std::nullopt;
    const std::string_view name = name_of_entry(member);
    if (!offset || name.starts_with("_vptr") || members.size() > kMaxShownMembers) return;
    if (tag == DW_TAG_member) {
      const std::string value = show_entry(member, storage.member(*offset), true);
      members.push_back(members.size() == kMaxShownMembers ? "..."
                        : name.empty()                     ? value
                                                           : std::string(name) + " = " + value);
    } else if (const auto base = plain_type_of(member);
               base && ++bases < kMaxNesting && !scope_of(*base).starts_with("std::")) {
      add_members(*base, storage.member(*offset), members, bases);
    }
  });
}

std::string show_class(Dwarf_Die type, const Storage& storage, bool nested) {
  if (auto shown = show_library_class(type, storage)) return *shown;
  if (nested) return "{...}";
  if (dwarf_hasattr(&type, DW_AT_declaration) != 0) return std::string(kNotShown);
  std::vector<std::string> members;
  unsigned bases = 0;
  add_members(type, storage, members, bases);
  return "{" + join(members, ", ") + "}";
}

/// A reference shows what it refers to, and its address when that is of no help.
std::string show_reference(Dwarf_Die type, Address address, const io::AddressSpace& memory, bool nested) {
  auto target = plain_type_of(type);
  const int tag = target ? dwarf_tag(&*target) : 0;
  const bool usable =
      tag != DW_TAG_reference_type && tag != DW_TAG_rvalue_reference_type && !memory.view(address, 1).empty();
  const std::string value = usable ? show_entry(type, Storage(memory, address), nested) : std::string(kNotShown);
  return value == kNotShown || value == "{...}" ? "@" + hex(address) : value;
}

std::string show_entry(Dwarf_Die entry, const Storage& storage, bool nested) {
  auto found = plain_type_of(entry);
  if (!found) return std::string(kNotShown);
  Dwarf_Die type = *found;
  const BitRange bits =
      bit_field_of(entry).value_or(BitRange{0, 8 * std::min<std::uint64_t>(size_of(type).value_or(0), 16)});
  switch (dwarf_tag(&type)) {
    case DW_TAG_base_type:
      return with_bits(storage, bits, [&](std::uint64_t value) { return show_base(type, value, bits.count); });
    case DW_TAG_enumeration_type:
      return with_bits(storage, bits, [&](std::uint64_t value) { return show_enumerator(type, value, bits.count); });
    case DW_TAG_pointer_type:
      return with_bits(storage, {0, 64}, [&](Address value) { return show_pointer(type, value, storage.memory()); });
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      return with_bits(storage, {0, 64},
                       [&](Address value) { return show_reference(type, value, storage.memory(), nested); });
    case DW_TAG_array_type:
      return show_array(type, storage);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
      return show_class(type, storage, nested);
    default:
      return std::string(kNotShown);
  }
}

}  // namespace

std::string show_value(Dwarf_Die variable, const Storage& storage) {
  return storage.is_lost() ? std::string(kOptimisedOut) : show_entry(variable, storage, false);
}

}  // namespace coretriage::host::locals
