#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "coretriage/model/detail.h"
#include "coretriage/model/frame.h"
#include "npu/kernel/kernel_image.h"

namespace coretriage::npu {

/// A code section of an image, and where it lay on the device.
struct Placement {
  std::shared_ptr<KernelImage> image;
  Address image_address = 0;
  io::Bytes bytes;
  Address device_address = 0;

  [[nodiscard]] bool covers(Address pc) const { return pc - device_address < bytes.size(); }
  [[nodiscard]] Address in_image(Address pc) const { return pc - device_address + image_address; }
};

/// Every code section of an image whose address 0 lay at `load_address`.
[[nodiscard]] std::vector<Placement> place_whole(const std::shared_ptr<KernelImage>& image, Address load_address);

/// What is known of the code of one launch, by device address. The two halves of a mix kernel can come from two images.
struct KernelCode {
  symbols::Symbolizer& symbolizer;
  std::string module;                 ///< What frames name as their module.
  std::vector<Placement> placements;  ///< The first that covers an address counts.
  Address load_address = 0;
  std::uint64_t unplaced_size = 0;  ///< So many bytes from `load_address` on may be code even without a placement.
  io::Bytes device_bytes;           ///< The image as it was read back from the device, if it was.

  /// Null if there is none.
  [[nodiscard]] const Placement* placement_at(Address pc) const;
  [[nodiscard]] const KernelFunction* function_at(Address pc) const;
  [[nodiscard]] bool contains(Address pc) const;
  /// Innermost first. Empty outside the code. With `FoundBy::cfi`, `pc` is a return address.
  [[nodiscard]] std::vector<Frame> frames_at(Address pc, FoundBy found_by) const;
  /// The instruction at `pc`, if it is at hand and in the one encoding that is public.
  [[nodiscard]] std::optional<std::uint32_t> word_910b_at(Address pc) const;
  [[nodiscard]] std::vector<Instruction> instructions_around(Address pc, std::size_t neighbours) const;
};

}  // namespace coretriage::npu
