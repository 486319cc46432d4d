#pragma once

#include <memory>

#include "coretriage/triage.h"
#include "triage/inventory.h"

namespace coretriage::pipeline {

/// Hands the evidence to its reader. What goes wrong is in the result.
[[nodiscard]] Reading read_evidence(const Evidence& evidence, const Triage::Unpacked& unpacked = {});
[[nodiscard]] Reading unreadable(const Evidence& evidence, const std::string& reason);

/// Null unless the evidence is a core file.
[[nodiscard]] std::unique_ptr<Dump> open_dump(const Evidence& evidence);

}  // namespace coretriage::pipeline
