#pragma once

#include "arguments.h"

namespace coretriage::cli {

/// Turns addresses inside a binary into frames.
int symbolize_command(const Arguments& arguments);

}  // namespace coretriage::cli
