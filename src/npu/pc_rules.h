#pragma once

// The scalar unit runs on after a pipe has failed. The pipe latches part of its instruction's address, and these
// rules, which are the CANN runtime's, put that part back into the pc.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "coretriage/model/basics.h"
#include "npu/chip.h"

namespace coretriage::npu {

struct PcField {
  std::uint64_t source_address = 0;
  std::uint64_t source_mask = 0;
  std::uint64_t pc_mask = 0;
};

struct PcRule {
  std::string_view chip;
  std::uint32_t order = 0;
  std::string_view unit;
  std::uint64_t error_address = 0;
  std::uint64_t error_mask = 0;
  std::vector<PcField> fields;
};

/// The first matching rule of each unit, the deciding one first.
[[nodiscard]] std::vector<const PcRule*> matching_pc_rules(const Chip& chip, const RegisterValues& registers);

/// Nothing if a register that the rule needs is missing: half a correction is worse than none.
[[nodiscard]] std::optional<Address> correct_pc(const PcRule& rule, const RegisterValues& registers, Address raw_pc);

/// For chips that latch eight bits only: the nearest address at or before `raw_pc` that has them, unless that would
/// lie before the kernel's start.
[[nodiscard]] std::optional<Address> estimate_pc(const PcRule& rule, const RegisterValues& registers, Address raw_pc,
                                                 Address start);

}  // namespace coretriage::npu
