#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "coretriage/model/crash.h"

namespace coretriage {

/// An open core file, which can still be asked for what a `Crash` does not hold.
/// `unit` is the name of one of the crash's threads or cores, and `frame` an index into that unit's frames.
/// A request that this dump cannot answer throws `Error`, with the reason.
class Dump {
 public:
  virtual ~Dump() = default;

  /// The facts as read: no findings, signature or source excerpt yet.
  [[nodiscard]] virtual Crash crash() = 0;
  [[nodiscard]] virtual std::vector<Register> registers(std::string_view unit) = 0;
  /// Memory that is not in the dump is refused in the result, never returned as zeros.
  [[nodiscard]] virtual MemoryRead read_memory(std::string_view unit, const MemoryRequest& request) = 0;
  [[nodiscard]] virtual std::vector<Variable> locals(std::string_view unit, std::size_t frame) = 0;
  /// The frame's instruction with up to `neighbours` on each side. Empty when the code is not at hand.
  [[nodiscard]] virtual std::vector<Instruction> disassemble(std::string_view unit, std::size_t frame,
                                                             std::size_t neighbours) = 0;
};

}  // namespace coretriage
