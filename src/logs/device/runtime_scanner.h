#pragma once

#include <memory>

#include "logs/scanner.h"
#include "symbols/symbolizer.h"

namespace coretriage::logs {

/// Reads what CANN's runtime says about a failure, in plog or through a framework's console.
/// `symbolizer` must outlive the scanner.
[[nodiscard]] std::unique_ptr<Scanner> make_runtime_scanner(symbols::Symbolizer& symbolizer);

}  // namespace coretriage::logs
