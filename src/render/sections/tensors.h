#pragma once

#include <vector>

#include "coretriage/model/crash.h"
#include "render/document.h"

namespace coretriage::rendering {

/// Each row starts with the position that `--dtype` takes. Tensors that look wrong are the last to be left out.
[[nodiscard]] Section tensor_section(const std::vector<Tensor>& tensors, Extent extent);
/// The kernel's load address, tiling and argument block.
[[nodiscard]] Section launch_section(const NpuFacts& launch);

}  // namespace coretriage::rendering
