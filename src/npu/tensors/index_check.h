#pragma once

#include <vector>

#include "coretriage/model/crash.h"
#include "io/blob.h"

namespace coretriage::npu {

/// If the kernel's name says that it gathers or scatters, sets `index_check` on its tensor of indices.
/// Requires the statistics, and one of `contents` for each tensor.
void check_indices(Crash& crash, const std::vector<io::Blob>& contents);

}  // namespace coretriage::npu
