#pragma once

#include <string>

#include "coretriage/model/crash.h"
#include "npu/core/core_file.h"
#include "npu/kernel/kernel_code.h"

namespace coretriage::npu {

/// Chooses the images that describe the code on the device: among the given binaries, the core's own, and a file named
/// after the kernel in the search directories or `beside` the core. Only the build that ran is used.
/// Takes `crash.kernel`, which may be empty; sets `modules` and the image's facts, and adds warnings.
[[nodiscard]] KernelCode choose_kernel(const CoreFile& file, const std::string& beside, symbols::Symbolizer& symbolizer,
                                       Crash& crash);

}  // namespace coretriage::npu
