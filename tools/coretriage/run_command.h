#pragma once

#include "arguments.h"

namespace coretriage::cli {

/// Runs a command, and triages every crash in its process tree.
int run_command(const Arguments& arguments);

}  // namespace coretriage::cli
