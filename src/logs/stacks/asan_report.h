#pragma once

#include <memory>

#include "logs/scanner.h"
#include "symbols/symbolizer.h"

namespace coretriage::logs {

/// The reports of AddressSanitizer and its relatives (leaks, threads, uninitialised memory), each with its first stack.
[[nodiscard]] std::unique_ptr<Scanner> make_asan_scanner(symbols::Symbolizer& symbolizer);

}  // namespace coretriage::logs
