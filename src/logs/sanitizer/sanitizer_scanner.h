#pragma once

#include <memory>

#include "logs/scanner.h"

namespace coretriage::logs {

/// Reads mssanitizer's output, from its log file or from among a program's own lines.
/// Gives one crash if there is a record or the check was incomplete, and none for a pass.
[[nodiscard]] std::unique_ptr<Scanner> make_sanitizer_scanner();

}  // namespace coretriage::logs
