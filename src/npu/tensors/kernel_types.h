#pragma once

#include <vector>

#include "coretriage/model/crash.h"
#include "npu/tensors/kernel_json.h"

namespace coretriage::npu {

/// Names and types the crash's tensors from the one of `jsons` that is its kernel's.
///
/// Where the crash does not name its kernel, as in a brief dump, that is the one whose parameters fit the tensors in
/// number and width, and the crash takes its name. If several fit and disagree, none is used and a warning says so.
void apply_kernel_types(Crash& crash, const std::vector<KernelJson>& jsons);

}  // namespace coretriage::npu
