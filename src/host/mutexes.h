#pragma once

#include <string>
#include <vector>

#include "host/backtrace.h"

namespace coretriage::host {

/// Says in `facts` which mutex the thread is blocked on and who holds it, if it is blocked on one.
void read_mutex_wait(const Process& process, const ThreadState& thread, const MachineStack& stack,
                     const Backtrace& backtrace, ThreadFacts& facts);

/// The names of the first threads that wait for each other in a cycle, in the order of their waiting.
[[nodiscard]] std::vector<std::string> find_deadlock(const std::vector<Unit>& threads);

}  // namespace coretriage::host
