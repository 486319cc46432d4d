#pragma once

#include <vector>

#include "coretriage/model/crash.h"

namespace coretriage::pipeline {

/// Makes one crash of all the evidence for one device failure, and notes in `Crash::log` how failures relate across
/// ranks and runs. Which crashes result does not depend on the order of the arguments; they keep that order, except
/// that the first failure of a job comes before those that followed it, and what only a black box recorded comes last.
[[nodiscard]] std::vector<Crash> join_incidents(std::vector<Crash> crashes);

}  // namespace coretriage::pipeline
