#pragma once

// Device images inside other files: fat executables and objects, shared libraries, archives.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "npu/kernel/kernel_image.h"

namespace coretriage::npu {

struct KernelContainer {
  KernelImages images;                ///< Those with code, in file order.
  std::vector<std::string> problems;  ///< Why others could not be read.
};

/// The file itself if it is a device image, or else the ones inside it. `file` is its path, for messages.
[[nodiscard]] KernelContainer find_kernel_images(const io::Blob& content, const std::string& file);
/// The same for all of these files together. Unreadable files are passed over.
[[nodiscard]] KernelContainer find_kernel_images(const std::vector<std::string>& paths, io::Files& files);

[[nodiscard]] bool is_device_image(io::Bytes bytes);
/// The size of the device image that `bytes` start with. Nothing if there is none, or if it is cut short.
[[nodiscard]] std::optional<std::uint64_t> device_image_size(io::Bytes bytes);

}  // namespace coretriage::npu
