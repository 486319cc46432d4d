#pragma once

#include <string>

#include "coretriage/model/sanitizer_facts.h"

namespace coretriage::diagnose {

/// A sanitizer record in one line: "illegal_write of 512 bytes on UB at 0x30000, in block aiv(0-3), at relu.cpp:27".
[[nodiscard]] std::string record_evidence(const SanitizerRecord& record);

}  // namespace coretriage::diagnose
