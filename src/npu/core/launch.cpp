#include "npu/core/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string_view>

#include "npu/core/memory.h"

namespace coretriage::npu {
namespace {

constexpr std::size_t kMaxArguments = 1024;
constexpr std::uint64_t kSlotSize = 8;

/// Empty for a region that is no tensor.
std::string_view role_of(RegionKind kind) {
  switch (kind) {
    case RegionKind::general:
      return "tensor";
    case RegionKind::input:
      return "input";
    case RegionKind::output:
      return "output";
    case RegionKind::workspace:
      return "workspace";
    case RegionKind::tiling:
      return "tiling";
    case RegionKind::shape:
      return "shape";
    default:
      return {};
  }
}

std::vector<KernelArgument> read_arguments(const CoreFile& file, const CoreState* focus) {
  const Region* block = file.find_region(RegionKind::arguments);
  if (block == nullptr) return {};
  std::uint64_t size = std::min<std::uint64_t>(block->content.size(), kMaxArguments * kSlotSize);
  // The tiling data can follow the slots in the same block.
  if (const Region* tiling = file.find_region(RegionKind::tiling))
    size = std::min(size, tiling->address - block->address);
  std::vector<KernelArgument> arguments;
  for (io::ByteReader slots(block->content.bytes().first(size), "arguments"); slots.remaining() >= kSlotSize;) {
    const Address address = block->address + slots.position();
    KernelArgument& argument = arguments.emplace_back(KernelArgument{slots.u64()});
    const io::Bytes cached =
        focus == nullptr ? io::Bytes() : view_buffer(*focus, BufferSpace::dcache, address, kSlotSize);
    if (cached.size() != kSlotSize) continue;
    if (const std::uint64_t value = io::ByteReader(cached, "dcache").u64(); value != argument.value)
      argument.cached = value;
  }
  return arguments;
}

std::string tensor_label(const Tensor& tensor) {
  return tensor.role == "tiling" ? "tiling data" : fmt::format("{} {}", tensor.role, tensor.index);
}

/// Null pointers have no tensor and a tensor list has several, so only addresses tell which slot is whose.
void link_arguments(std::vector<KernelArgument>& arguments, std::vector<Tensor>& tensors) {
  for (std::size_t slot = 0; slot < arguments.size(); ++slot) {
    KernelArgument& argument = arguments[slot];
    // An operator that works in place has one address in two slots.
    const auto own = std::ranges::find_if(
        tensors, [&](const Tensor& tensor) { return tensor.address == argument.value && !tensor.arg_index; });
    const auto around = std::ranges::find_if(
        tensors, [&](const Tensor& tensor) { return argument.value - tensor.address.value_or(0) < tensor.bytes; });
    if (own != tensors.end()) {
      own->arg_index = static_cast<std::uint32_t>(slot);
      argument.points_to = tensor_label(*own);
    } else if (around != tensors.end()) {
      argument.points_to =
          fmt::format("{} + {:#x}", tensor_label(*around), argument.value - around->address.value_or(0));
    }
  }
}

}  // namespace

std::vector<io::Blob> describe_launch(const CoreFile& file, const CoreState* focus, Crash& crash) {
  std::vector<io::Blob> contents;
  std::map<RegionKind, std::uint32_t> counts;
  for (const Region& region : file.regions) {
    const std::string_view role = role_of(region.kind);
    if (role.empty()) continue;
    Tensor& tensor = crash.tensors.emplace_back();
    tensor.role = role;
    tensor.index = counts[region.kind]++;
    tensor.address = region.address;
    tensor.bytes = region.size;
    tensor.readable = region.readable;
    if (!region.shape.empty()) tensor.shape = region.shape;
    contents.push_back(region.content);
  }
  crash.npu.arguments = read_arguments(file, focus);
  link_arguments(crash.npu.arguments, crash.tensors);
  if (const Region* stack = file.find_region(RegionKind::stack)) crash.npu.stack_bytes = stack->size;
  return contents;
}

}  // namespace coretriage::npu
