#pragma once

#include <sys/types.h>

#include <string>

namespace coretriage::capture {

/// One register set of a stopped thread, as its core note holds it. Empty if the thread or the CPU has none.
[[nodiscard]] std::string read_register_set(pid_t tid, unsigned note_type);

}  // namespace coretriage::capture
