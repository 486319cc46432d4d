#pragma once

#include "capture/stopped_process.h"

namespace coretriage::capture {

/// Writes to an empty file the sparse core that the kernel would write. Throws `Error`.
void write_core(const StoppedProcess& process, int file);

}  // namespace coretriage::capture
