#include "npu/kernel/kernel_code.h"

#include <fmt/core.h>

#include <algorithm>

#include "npu/kernel/opcodes.h"

namespace coretriage::npu {
namespace {

std::optional<std::uint32_t> word_at(const KernelCode& code, Address pc) {
  if (!code.contains(pc) || pc % kWordSize != 0) return std::nullopt;
  io::Bytes bytes = io::clamp(code.device_bytes, pc - code.load_address, kWordSize);
  if (const Placement* placement = code.placement_at(pc); placement != nullptr && bytes.size() != kWordSize) {
    bytes = io::clamp(placement->bytes, pc - placement->device_address, kWordSize);
  }
  return bytes.size() == kWordSize ? std::optional(io::ByteReader(bytes, "code").u32()) : std::nullopt;
}

}  // namespace

std::vector<Placement> place_whole(const std::shared_ptr<KernelImage>& image, Address load_address) {
  std::vector<Placement> placements;
  for (const CodeSection& section : image->code()) {
    placements.push_back({image, section.address, section.bytes, load_address + section.address});
  }
  return placements;
}

const Placement* KernelCode::placement_at(Address pc) const {
  const auto found =
      std::ranges::find_if(placements, [pc](const Placement& placement) { return placement.covers(pc); });
  return found == placements.end() ? nullptr : &*found;
}

const KernelFunction* KernelCode::function_at(Address pc) const {
  const Placement* placement = placement_at(pc);
  return placement == nullptr ? nullptr : placement->image->function_at(placement->in_image(pc));
}

bool KernelCode::contains(Address pc) const { return pc - load_address < unplaced_size || placement_at(pc) != nullptr; }

std::vector<Frame> KernelCode::frames_at(Address pc, FoundBy found_by) const {
  const Address instruction = found_by == FoundBy::cfi ? pc - kWordSize : pc;
  if (!contains(instruction)) return {};
  const Placement* placement = placement_at(instruction);
  std::vector<Frame> frames(1);
  if (placement != nullptr) frames = placement->image->binary(symbolizer).frames_at(placement->in_image(instruction));
  for (Frame& frame : frames) {
    frame.pc = pc;
    frame.module = module;
    frame.offset = placement != nullptr ? placement->in_image(pc) : pc - load_address;
    frame.found_by = found_by;
  }
  return frames;
}

std::optional<std::uint32_t> KernelCode::word_910b_at(Address pc) const {
  const Placement* placement = placement_at(pc);
  return placement != nullptr && placement->image->has_910b_code() ? word_at(*this, pc) : std::nullopt;
}

std::vector<Instruction> KernelCode::instructions_around(Address pc, std::size_t neighbours) const {
  constexpr std::size_t kMaxNeighbours = 10'000;
  if (!word_at(*this, pc)) return {};
  neighbours = std::min(neighbours, kMaxNeighbours);
  std::vector<Instruction> instructions;
  for (std::size_t step = 0; step <= 2 * neighbours; ++step) {
    const Address address = pc + (step - neighbours) * kWordSize;
    if (const std::optional<std::uint32_t> word = word_at(*this, address)) {
      instructions.push_back(
          {address, fmt::format("{:08x}", *word), word_910b_at(address) ? mnemonic_of(*word) : "", address == pc});
    }
  }
  return instructions;
}

}  // namespace coretriage::npu
