#pragma once

#include "coretriage/model/crash.h"
#include "io/address_space.h"
#include "npu/chip.h"
#include "npu/kernel/kernel_code.h"

namespace coretriage::npu {

/// For a core that stands in an out-of-line function: adds the frames of its callers, from the kernel's call-frame
/// information, and a note on how far they can be believed.
void add_callers(const KernelCode& code, const Chip& chip, const RegisterValues& registers,
                 const io::AddressSpace& memory, Unit& core);

}  // namespace coretriage::npu
