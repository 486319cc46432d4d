#pragma once

// Questions about debugging entries. All of them look through abstract origins and declarations.

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace coretriage::host::locals {

/// Deeper than types, blocks and base classes nest in real programs; ends the cycles of damaged ones.
inline constexpr unsigned kMaxNesting = 32;

[[nodiscard]] std::optional<Dwarf_Die> referred(Dwarf_Die entry, unsigned attribute);
[[nodiscard]] std::string_view name_of_entry(Dwarf_Die entry);
[[nodiscard]] bool has_flag(Dwarf_Die entry, unsigned attribute);

/// The type of an entry without typedefs and qualifiers. Nothing for void.
[[nodiscard]] std::optional<Dwarf_Die> plain_type_of(Dwarf_Die entry);
[[nodiscard]] std::optional<std::uint64_t> size_of(Dwarf_Die type);
/// The namespaces and classes around a type: "std::__cxx11::".
[[nodiscard]] std::string scope_of(Dwarf_Die type);
/// The type of an entry as a programmer would write it.
[[nodiscard]] std::string type_name_of(Dwarf_Die entry);

}  // namespace coretriage::host::locals
