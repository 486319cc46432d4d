#pragma once

#include <vector>

#include "coretriage/model/crash.h"
#include "npu/core/core_file.h"

namespace coretriage::npu {

/// Sets the crash's tensors, without types or statistics, and its arguments as `focus` saw them (which may be null).
/// Returns the bytes of each tensor.
std::vector<io::Blob> describe_launch(const CoreFile& file, const CoreState* focus, Crash& crash);

}  // namespace coretriage::npu
