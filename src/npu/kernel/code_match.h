#pragma once

// Kernels have no build id. An image is the build that ran if its code is the code that ran.

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "npu/kernel/kernel_code.h"

namespace coretriage::npu {

/// Where the code of `image` lies in `reference`, whose addresses count from `load_address`. Empty for another build.
/// A linked image must be there in full, at its own addresses. The sections of an unlinked one are searched for.
[[nodiscard]] std::vector<Placement> place_by_code(const std::shared_ptr<KernelImage>& image,
                                                   const std::vector<CodeSection>& reference, Address load_address);

/// The offset of the first instruction of a linked image that differs from its copy on the device.
[[nodiscard]] std::optional<std::uint64_t> first_changed_word(const KernelImage& image, io::Bytes device_bytes);

}  // namespace coretriage::npu
