#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "arguments.h"
#include "coretriage/triage.h"

namespace coretriage::cli {

/// Throws `Error` for a format or a gate that cannot work, so that it is known before a long job and not after.
void check_delivery(const Arguments& arguments);

/// Reads in worker processes.
[[nodiscard]] Report run_triage(Triage& triage, const Arguments& arguments);
[[nodiscard]] Report triage_inputs(const Arguments& arguments, const std::vector<std::string>& inputs);

/// Applies the gate, renders the report, puts errors and the verdict on standard error, and returns the exit status.
[[nodiscard]] int deliver(Report& report, const Arguments& arguments, std::ostream& default_stream);

int triage_command(const Arguments& arguments);

}  // namespace coretriage::cli
