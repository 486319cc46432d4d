#pragma once

#include "coretriage/model/crash.h"
#include "npu/chip.h"
#include "npu/kernel/kernel_code.h"

namespace coretriage::npu {

/// For a core whose pc is unknown or wild: notes where its other registers point. These are leads, never frames.
void add_pc_hints(const KernelCode& code, const Chip& chip, const RegisterValues& registers, Unit& core);

}  // namespace coretriage::npu
