#pragma once

#include <memory>

#include "coretriage/dump.h"
#include "coretriage/options.h"
#include "io/input.h"
#include "symbols/symbolizer.h"

namespace coretriage::npu {

/// Opens an NPU core file. Throws `Error` if it is not one, or if nothing of it can be read.
/// The symbolizer must outlive the dump.
[[nodiscard]] std::unique_ptr<Dump> open_core(const io::Input& input, symbols::Symbolizer& symbolizer,
                                              const TensorOptions& options);

}  // namespace coretriage::npu
