#pragma once

#include <memory>

#include "logs/scanner.h"
#include "symbols/symbolizer.h"

namespace coretriage::logs {

/// Reads what a dying host process leaves in text: the backtraces of gdb, glibc, systemd-coredump and Python's
/// faulthandler, and its last words. `symbolizer` must outlive the scanner.
[[nodiscard]] std::unique_ptr<Scanner> make_backtrace_scanner(symbols::Symbolizer& symbolizer);

}  // namespace coretriage::logs
