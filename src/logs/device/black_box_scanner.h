#pragma once

#include <memory>

#include "io/input.h"
#include "logs/scanner.h"
#include "symbols/symbolizer.h"

namespace coretriage::logs {

/// Reads what the device itself recorded: `history.log`, the firmware's register dumps and summaries, and lists of
/// status registers. `symbolizer` must outlive the scanner.
[[nodiscard]] std::unique_ptr<Scanner> make_black_box_scanner(const io::Input& input, symbols::Symbolizer& symbolizer);

}  // namespace coretriage::logs
