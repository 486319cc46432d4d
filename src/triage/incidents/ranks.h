#pragma once

#include <cstddef>
#include <vector>

#include "coretriage/model/crash.h"

namespace coretriage::pipeline {

/// Notes which failure of a job came first, which followed, and which ranks only waited for it.
/// Returns, for each crash, the index of the first failure of its job: its own if there is none before it.
std::vector<std::size_t> relate_ranks(std::vector<Crash>& crashes);

}  // namespace coretriage::pipeline
