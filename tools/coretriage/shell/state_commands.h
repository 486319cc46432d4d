#pragma once

// The commands that show registers, variables and code.

#include <cstdint>
#include <string_view>

#include "session.h"
#include "words.h"

namespace coretriage::cli::shell {

void show_registers(Session& session, Words words);
void show_variables(Session& session, Words words);
void show_arguments(Session& session, Words words);
/// One variable, or a register as `$name`.
void print_value(Session& session, Words words);
void show_disassembly(Session& session, Words words);

/// The value of a number, a `$register`, or a variable that holds an address.
[[nodiscard]] std::uint64_t value_of(Session& session, std::string_view term);

}  // namespace coretriage::cli::shell
