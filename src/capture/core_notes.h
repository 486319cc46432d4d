#pragma once

#include <string>
#include <vector>

#include "capture/memory_map.h"
#include "capture/stopped_process.h"

namespace coretriage::capture {

/// The note segment of a core, in the kernel's order. Throws `Error` if the first thread's registers are unreadable.
[[nodiscard]] std::string core_notes(const StoppedProcess& process, const std::vector<Region>& regions);

}  // namespace coretriage::capture
