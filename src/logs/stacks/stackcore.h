#pragma once

#include <memory>

#include "io/input.h"
#include "logs/scanner.h"
#include "symbols/symbolizer.h"

namespace coretriage::logs {

/// Reads the stackcore and coretrace files that CANN's signal handler writes in place of a core.
/// `symbolizer` must outlive the scanner.
[[nodiscard]] std::unique_ptr<Scanner> make_stackcore_scanner(const io::Input& input, symbols::Symbolizer& symbolizer);

}  // namespace coretriage::logs
