#pragma once

#include <memory>

#include "coretriage/dump.h"
#include "io/input.h"
#include "symbols/symbolizer.h"

namespace coretriage::host {

/// Opens the core of a Linux process. Throws `Error` if it is damaged beyond use, or is from a processor other than
/// x86-64 and aarch64. The symbolizer must outlive the dump.
[[nodiscard]] std::unique_ptr<Dump> open_core(const io::Input& input, symbols::Symbolizer& symbolizer);

}  // namespace coretriage::host
