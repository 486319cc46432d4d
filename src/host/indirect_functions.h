#pragma once

#include <string>

#include "host/process.h"

namespace coretriage::host {

/// Names the function at `pc` if it is the variant of an indirect function, such as strlen or memcpy, that the loader
/// chose for this processor. A stripped libc has no symbols for those, and they are where most faults in it happen.
/// Empty otherwise.
[[nodiscard]] std::string indirect_function_name(const Process& process, Address pc);

}  // namespace coretriage::host
