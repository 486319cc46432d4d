#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "coretriage/model/npu_facts.h"
#include "npu/chip.h"

namespace coretriage::npu {

/// Every named error bit of a chip, by index.
[[nodiscard]] std::vector<ErrorBit> all_error_bits(const Chip& chip);
/// The bit that logs give this number.
[[nodiscard]] std::optional<ErrorBit> error_bit(const Chip& chip, std::uint32_t index);
/// Sets that bit in its register. False if the chip has no register for the index.
bool set_error_bit(const Chip& chip, std::uint32_t index, RegisterValues& registers);
/// The bit at a position of an error register. Nothing if it has no public name.
[[nodiscard]] std::optional<ErrorBit> error_bit_at(const Chip& chip, std::uint64_t address, unsigned position);

}  // namespace coretriage::npu
