#pragma once

#include "arguments.h"

namespace coretriage::cli {

/// Says why there is no core file, where it would go, and whether the given binaries have debug information.
int doctor_command(const Arguments& arguments);

}  // namespace coretriage::cli
