#pragma once

#include <vector>

#include "coretriage/model/crash.h"
#include "npu/core/core_file.h"

namespace coretriage::npu {

/// The registers that the analysis uses: the general ones, the pc and the error registers.
struct KeyRegisters {
  RegisterValues values;
  bool errors_unreadable = false;
};

[[nodiscard]] KeyRegisters read_key_registers(const Chip& chip, const CoreState& core);

/// A core without frames: its name, stop reason, errors and pc.
[[nodiscard]] Unit decode_core(const CoreFile& file, const CoreState& core, const KeyRegisters& registers);

/// Every register for display: the named ones first, with their fields, and then the others by address.
/// Of the 4,096 records of per-thread SIMT registers, only those of a faulting warp are given.
[[nodiscard]] std::vector<Register> list_registers(const CoreFile& file, const CoreState& core);

}  // namespace coretriage::npu
