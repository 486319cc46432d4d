#pragma once

// The instruction set of the 910B, as far as it is public: opcodes, but no operands except those of flags.

#include <cstdint>
#include <string>

namespace coretriage::npu {

/// "MOV_OUT_TO_UB", "WAIT_FLAG MTE2 -> V". For a word without a public name, its unit: "(scalar)".
[[nodiscard]] std::string mnemonic_of(std::uint32_t word);
/// What a core that stands at this instruction waits for. Empty if it does not wait.
[[nodiscard]] std::string awaited_by(std::uint32_t word);
/// Scalar or flow control, as opposed to the work of a copy, vector, cube or fixpipe unit.
[[nodiscard]] bool runs_on_scalar_unit(std::uint32_t word);

}  // namespace coretriage::npu
