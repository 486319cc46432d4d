#pragma once

// Call-frame information: what libdw says about one address, copied into plain data that is cheap to apply again.

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "elf/expression.h"

namespace coretriage::elf {

/// What an unwind step needs to know about a processor. Registers go by DWARF number.
struct CallingConvention {
  unsigned register_count = 0;  ///< Rules for higher numbers are ignored.
  unsigned stack_pointer = 0;
  /// These keep their value across a call unless a rule says where they went. libdw's own defaults are not used:
  /// 0.188 gets rbx wrong, and has none for the NPU.
  Registers::Set preserved;
};

struct SavedRegister {
  unsigned number = 0;
  std::uint64_t cfa_offset = 0;  ///< It is stored at the CFA plus this, unless there is an expression.
  std::vector<Dwarf_Op> expression;
};

/// How to get from a frame at one address to its caller.
struct UnwindRule {
  unsigned cfa_register = 0;
  std::uint64_t cfa_offset = 0;
  std::vector<Dwarf_Op> cfa_expression;  ///< Replaces the two above.
  std::vector<SavedRegister> saved;
  unsigned return_column = 0;
  bool return_address_undefined = false;  ///< No rule names it. On a host, that marks the outermost frame.
  bool signal_frame = false;
};

struct UnwindStep {
  std::uint64_t cfa = 0;
  Registers caller;
  /// Where no rule has saved it, this is the return column's present value. Absent if that is unknown, or if the
  /// memory that holds it is missing.
  std::optional<std::uint64_t> return_address;
};

/// The rule at a link-time address. Nothing if `cfi` is null or does not cover it.
[[nodiscard]] std::optional<UnwindRule> find_unwind_rule(Dwarf_CFI* cfi, std::uint64_t address,
                                                         const CallingConvention& convention);

/// Nothing if the CFA cannot be worked out.
[[nodiscard]] std::optional<UnwindStep> unwind_step(const UnwindRule& rule, const Registers& registers,
                                                    const io::AddressSpace& memory,
                                                    const CallingConvention& convention);

}  // namespace coretriage::elf
