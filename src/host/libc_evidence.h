#pragma once

// What glibc leaves in memory about a failure. None of it needs debug information.

#include <string>

#include "host/fault_facts.h"

namespace coretriage::host {

/// What glibc printed before it aborted. Empty after a plain abort().
[[nodiscard]] std::string read_abort_message(const Process& process, const StoppedThread& thread);

/// The format of the printf-like call in which the thread stopped. Empty unless only one string could be it.
[[nodiscard]] std::string read_format_string(const Process& process, const StoppedThread& thread);

}  // namespace coretriage::host
