#pragma once

#include "coretriage/model/crash.h"
#include "npu/chip.h"

namespace coretriage::npu {

/// `pc start` in a log can carry flags above the address.
inline constexpr Address kCodeAddressMask = (Address{1} << 48) - 1;

/// Reads a core's error registers, from a core file or a log. Takes `raw_pc` (and `pc_start`, for an estimate) from
/// `core`, and sets its `stop_reason`, `pc`, `unit_pcs`, error bits, error information, `pc_basis` and `notes`.
/// A missing error register counts as zero. A missing information register leaves the pc uncorrected, with a note.
void decode_fault(const Chip& chip, const RegisterValues& registers, Unit& core);

}  // namespace coretriage::npu
