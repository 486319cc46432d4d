#pragma once

#include "coretriage/model/crash.h"

namespace coretriage::pipeline {

/// Adds to `crash` what `other`, a lesser piece of evidence for the same failure, knows and it does not.
void merge_evidence(Crash& crash, Crash other);

}  // namespace coretriage::pipeline
