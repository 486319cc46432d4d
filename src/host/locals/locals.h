#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "coretriage/model/frame.h"
#include "elf/expression.h"
#include "io/address_space.h"
#include "symbols/binary.h"

namespace coretriage::host::locals {

/// One call on the machine's stack.
struct Activation {
  symbols::Binary* binary = nullptr;  ///< Null if the file is not at hand.
  Address bias = 0;
  Address pc = 0;
  bool in_call = false;  ///< `pc` is a return address: this is not the top frame, nor one that a signal interrupted.
  /// Only those that are certain. A call loses the ones that the callee need not save, and a guessed frame has none.
  /// Vector registers hold their low 64 bits.
  elf::Registers registers;
  std::optional<Address> cfa;
};

/// How many callers can help to recover an argument that was overwritten since the call.
inline constexpr std::size_t kMaxCallers = 4;

/// The arguments and then the variables in scope of one frame. `calls` starts with the frame's own, and goes on with
/// its callers. `inline_depth` is the frame's index in `Binary::frames_at`.
/// Throws `Error` if there is no debug information for the frame.
[[nodiscard]] std::vector<Variable> read_locals(std::span<const Activation> calls, std::size_t inline_depth,
                                                const io::AddressSpace& memory);

}  // namespace coretriage::host::locals
