#pragma once

// What differs between the two instruction sets. Capstone does the decoding. Version 4 lacks the newer extensions
// and often has the direction of a memory access wrong, so each side adds what a crash report needs of those.

#include <capstone/capstone.h>

#include <cstddef>
#include <optional>
#include <string>

#include "host/disassembly.h"

namespace coretriage::host::disassembly {

/// A Capstone handle with room for one instruction.
class Capstone {
 public:
  Capstone(cs_arch architecture, cs_mode mode);
  Capstone(const Capstone&) = delete;
  Capstone& operator=(const Capstone&) = delete;
  ~Capstone();

  /// Null if the bytes are no known instruction. The result lasts until the next call.
  [[nodiscard]] const cs_insn* decode(io::Bytes code, Address address);
  [[nodiscard]] std::string register_name(unsigned id) const;

 private:
  csh handle_ = 0;
  cs_insn* instruction_ = nullptr;
};

[[nodiscard]] std::string text_of(const cs_insn& instruction);

struct Decoded {
  std::size_t size = 0;  ///< 0 when not even the length is known.
  Operation operation;
};

struct MachineState {
  const io::AddressSpace& memory;
  const elf::Registers& registers;
};

inline constexpr std::size_t kLongestX86Instruction = 15;
inline constexpr std::size_t kAarch64InstructionSize = 4;

[[nodiscard]] Decoded decode_x86_64(io::Bytes code, Address address, const MachineState& state);
[[nodiscard]] std::optional<Operation> x86_64_call_before(Address return_address, const MachineState& state);

[[nodiscard]] Decoded decode_aarch64(io::Bytes code, Address address, const MachineState& state);
[[nodiscard]] std::optional<Operation> aarch64_call_before(Address return_address, const MachineState& state);

}  // namespace coretriage::host::disassembly
