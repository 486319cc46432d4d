#pragma once

namespace coretriage::cli {

/// Makes glibc's heap cheaper to grow: page faults are otherwise a third of the time on a core with many threads.
void tune_allocator();

}  // namespace coretriage::cli
