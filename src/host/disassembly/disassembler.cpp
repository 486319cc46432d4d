#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "host/disassembly.h"
#include "host/disassembly/decoder.h"

namespace coretriage::host {
namespace {

/// x86-64 decoding that starts inside an instruction falls into step within a few more. This much is a wide margin,
/// and spares decoding the whole of a large function.
constexpr Address kRunUpBytes = 256;

class CodeReader {
 public:
  CodeReader(const io::AddressSpace& memory, std::uint16_t machine, const elf::Registers& registers)
      : state_{memory, registers}, x86_(machine == EM_X86_64) {}

  [[nodiscard]] std::optional<disassembly::Decoded> decode(Address address) {
    code_ = std::span(buffer_).first(state_.memory.copy(address, buffer_));
    if (code_.size() < (x86_ ? 1 : disassembly::kAarch64InstructionSize)) return std::nullopt;
    return x86_ ? decode_x86_64(code_, address, state_) : decode_aarch64(code_, address, state_);
  }

  /// Appends the instruction at `address` and returns its size, or 0 if that is not known.
  std::size_t append(Address address, std::vector<Instruction>& listing) {
    auto decoded = decode(address);
    if (!decoded) return 0;
    const std::string bytes = x86_ ? io::to_hex(code_.first(std::max<std::size_t>(decoded->size, 1)))
                                   : fmt::format("{:08x}", io::ByteReader(code_, "code").u32());
    listing.push_back({address, bytes, std::move(decoded->operation.text)});
    return decoded->size;
  }

  /// At least `count` instructions that lead up to `pc`, if there are as many after `floor`.
  [[nodiscard]] std::vector<Instruction> before(Address pc, Address floor, std::size_t count) {
    const Address reach =
        x86_ ? kRunUpBytes + count * disassembly::kLongestX86Instruction : count * disassembly::kAarch64InstructionSize;
    const Address start = std::max(pc - std::min(pc, reach), floor);
    std::vector<Instruction> listing = between(start, pc);
    // Unrolled code repeats itself, and so can stay out of step.
    for (Address shift = 1; x86_ && start != floor && listing.empty() && shift < buffer_.size(); ++shift) {
      listing = between(start + shift, pc);
    }
    return listing;
  }

 private:
  /// Everything from `start` up to `end`, or nothing if decoding does not arrive there.
  [[nodiscard]] std::vector<Instruction> between(Address start, Address end) {
    std::vector<Instruction> listing;
    while (start < end) {
      const std::size_t size = append(start, listing);
      if (size == 0) listing.clear();
      if (size > end - start) return {};
      start += std::max<std::size_t>(size, x86_ ? 1 : disassembly::kAarch64InstructionSize);
    }
    return listing;
  }

  disassembly::MachineState state_;
  bool x86_;
  std::array<std::byte, disassembly::kLongestX86Instruction> buffer_{};
  io::Bytes code_;
};

}  // namespace

std::vector<Instruction> Disassembler::around(Address pc, std::optional<Address> function_start,
                                              std::size_t neighbours) const {
  const elf::Registers unknown;
  CodeReader reader(memory_, machine_, unknown);
  if (!reader.decode(pc)) return {};

  std::vector<Instruction> listing = reader.before(pc, function_start.value_or(0), neighbours);
  listing.erase(listing.begin(), listing.end() - static_cast<std::ptrdiff_t>(std::min(neighbours, listing.size())));

  const std::size_t current = listing.size();
  for (Address address = pc; listing.size() <= current + neighbours;) {
    const std::size_t size = reader.append(address, listing);
    if (size == 0) break;
    address += size;
  }
  listing[current].current = true;
  return listing;
}

std::optional<Operation> Disassembler::operation_at(Address pc, const elf::Registers& registers) const {
  auto decoded = CodeReader(memory_, machine_, registers).decode(pc);
  if (!decoded) return std::nullopt;
  return std::move(decoded->operation);
}

std::optional<Operation> Disassembler::call_before(Address return_address, const elf::Registers& registers) const {
  const disassembly::MachineState state{memory_, registers};
  return machine_ == EM_X86_64 ? x86_64_call_before(return_address, state) : aarch64_call_before(return_address, state);
}

}  // namespace coretriage::host
