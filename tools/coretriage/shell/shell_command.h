#pragma once

#include "arguments.h"

namespace coretriage::cli {

/// Explores the crashes in the inputs with a debugger's commands, typed or read from standard input.
[[nodiscard]] int shell_command(const Arguments& arguments);

}  // namespace coretriage::cli
