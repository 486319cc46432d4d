#pragma once

// What differs between chip families. A new family is a row in chip.cpp and its rows in tables/.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>

namespace coretriage::npu {

struct Chip {
  std::string_view name;     ///< "910B", "950", "cloud_v5" or "legacy", as `Crash::chip` holds it.
  std::string_view tables;   ///< The key of its rows in tables/.
  std::string_view extends;  ///< Whose registers, error bits and fields it has besides. PC rules are not inherited.
  std::optional<std::uint32_t> core_type;  ///< Its number in a core file, if it writes any.
  std::uint32_t first_vector_core = 0;     ///< The flat number of aiv0 in a core file.
  std::uint32_t register_entry_size = 0;
  std::uint32_t error_index_limit = UINT32_MAX;
  bool estimates_pc = false;  ///< Its units latch only bits 9 to 2 of the faulting address.

  [[nodiscard]] bool has_rows_of(std::string_view key) const { return key == tables || key == extends; }
};

/// A named register, or a run of them at consecutive addresses.
struct RegisterName {
  std::string_view chip;
  std::uint64_t address = 0;
  std::string_view name;
  std::uint32_t bytes = 0;
  std::string_view group;  ///< gpr, pc, error, error-info, vector, simt, ...
  std::uint32_t records = 0;
};

/// Register values by address. A register that is missing or unreadable is left out.
using RegisterValues = std::map<std::uint64_t, std::uint64_t>;

[[nodiscard]] std::span<const Chip> chips();
/// Null if there is none.
[[nodiscard]] const Chip* find_chip(std::string_view name);
[[nodiscard]] const Chip* chip_of_core_type(std::uint32_t type);

/// The chip's named registers, by address.
[[nodiscard]] std::span<const RegisterName> register_names(const Chip& chip);
/// The address of "PC", "GPR30", "AIC_ERROR_0", "MTE_ERR_INFO_T0_1". The legacy chips use the names of the 910B.
[[nodiscard]] std::optional<std::uint64_t> register_address(const Chip& chip, std::string_view name);
[[nodiscard]] std::optional<std::uint64_t> register_value(const RegisterValues& registers,
                                                          std::optional<std::uint64_t> address);

}  // namespace coretriage::npu
