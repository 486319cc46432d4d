#pragma once

#include <vector>

#include "coretriage/model/crash.h"

namespace coretriage::pipeline {

/// A text that only says that a process died, such as the shell's "Segmentation fault", becomes a source of that
/// process's core: the one with its pid, or else the only one with its signal. In the artifacts of `run`, so does a
/// crash handler's backtrace, and any core with the signal will do.
void merge_last_words(std::vector<Crash>& crashes);

}  // namespace coretriage::pipeline
