#pragma once

#include <string>
#include <vector>

#include "capture/artifacts.h"

namespace coretriage::capture {

/// Writes crashes without a core as a JSON report, which triage merges with the other evidence. Throws `Error`.
void write_casualty_report(const std::vector<Casualty>& casualties, const std::string& path);

}  // namespace coretriage::capture
