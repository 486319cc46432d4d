#pragma once

#include "coretriage/model/crash.h"
#include "logs/device/failure.h"
#include "symbols/symbolizer.h"

namespace coretriage::logs {

/// Decodes the cores' registers, settles the stop reason, and finds the source lines if the kernel is among the inputs.
[[nodiscard]] Crash decode_failure(Failure failure, symbols::Symbolizer& symbolizer);

}  // namespace coretriage::logs
