#pragma once

#include <string>

#include "coretriage/model/report.h"

namespace coretriage::test {

struct RunOutcome {
  int status = 0;
  std::string out;
  std::string err;
  Report report;
};

/// `coretriage run ARGUMENTS` with a core limit of 0 and a JSON report. `before` is shell text that goes in front.
RunOutcome run_watched(const std::string& arguments, const std::string& before = {});

/// Builds testdata/capture/victim.c as ./victim in the scratch folder.
void build_victim();

}  // namespace coretriage::test
