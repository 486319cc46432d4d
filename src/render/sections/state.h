#pragma once

// The machine's state at the focus: registers, variables, memory and code.

#include <vector>

#include "coretriage/model/crash.h"
#include "render/document.h"

namespace coretriage::rendering {

[[nodiscard]] Section register_section(const std::vector<Register>& registers);
[[nodiscard]] Table variable_listing(const std::vector<Variable>& variables);
[[nodiscard]] Section memory_section(const MemoryRead& read);
[[nodiscard]] Table instruction_listing(const std::vector<Instruction>& instructions);

/// Whatever the user asked for, which is whatever the crash holds of it.
void add_requested_state(Article& article, const Crash& crash, Extent extent);

}  // namespace coretriage::rendering
