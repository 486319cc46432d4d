#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "coretriage/model/detail.h"
#include "elf/expression.h"
#include "io/address_space.h"

namespace coretriage::host {

/// One place in memory that an instruction reads or writes.
struct MemoryOperand {
  bool read = false;  ///< Both or neither may be set: neither when the direction is not known for sure.
  bool write = false;
  std::optional<Address> address;           ///< Absent when a register that it needs is unknown.
  std::string base_name;                    ///< "rdi". Empty when the address has no base register.
  std::optional<std::uint64_t> base_value;  ///< The pointer that the program held.
  bool misaligned = false;                  ///< The instruction needs an aligned address, and this is none.
};

/// What one instruction does, given the registers before it.
struct Operation {
  enum class Kind {
    other,
    integer_division,
    trap,        ///< Placed by a compiler to stop the program: ud2, ud1, brk, udf.
    breakpoint,  ///< int3.
    call,        ///< To `target`.
    jump,        ///< Unconditional, to `target`.
    ret,
    undecoded,  ///< No instruction that the disassembler knows: data, or a newer extension.
  };

  Kind kind = Kind::other;
  std::string text;       ///< "mov eax, dword ptr [rdi]". Empty if undecoded.
  std::string extension;  ///< What a CPU needs to run it, if that is not the baseline: "AVX-512", "SVE", "LSE".
  std::vector<MemoryOperand> memory;    ///< The operands that are written out; not the stack slot of a push or call.
  std::optional<std::int64_t> divisor;  ///< Sign-extended for a signed division.
  std::optional<Address> target;
  bool indirect = false;  ///< A call or jump through a register or memory.
};

/// Reads the machine code of an x86-64 or aarch64 process. It holds nothing costly: make one where it is needed.
class Disassembler {
 public:
  /// `machine` is EM_X86_64 or EM_AARCH64. `memory` must outlive this object.
  Disassembler(const io::AddressSpace& memory, std::uint16_t machine) : memory_(memory), machine_(machine) {}

  /// The instruction at `pc`, marked as current, with up to `neighbours` on each side. Empty if the code cannot be
  /// read. The earlier ones stop at `function_start`, and are left out if decoding them does not arrive at `pc`.
  [[nodiscard]] std::vector<Instruction> around(Address pc, std::optional<Address> function_start,
                                                std::size_t neighbours) const;
  /// Nothing if the code cannot be read.
  [[nodiscard]] std::optional<Operation> operation_at(Address pc, const elf::Registers& registers) const;
  /// The call that ends just before `return_address`, if there is one. Its `target` is set for a direct call, and
  /// for an indirect one if `registers` are given, as they were before the call. Quick when there is no call.
  [[nodiscard]] std::optional<Operation> call_before(Address return_address,
                                                     const elf::Registers& registers = {}) const;

 private:
  const io::AddressSpace& memory_;
  std::uint16_t machine_;
};

}  // namespace coretriage::host
