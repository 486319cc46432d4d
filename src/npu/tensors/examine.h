#pragma once

// From the bytes of a kernel's tensors to the facts about them, for cores and exception dumps alike.

#include <vector>

#include "coretriage/model/crash.h"
#include "coretriage/options.h"
#include "io/files.h"
#include "io/input.h"

namespace coretriage::npu {

struct TensorData {
  std::vector<io::Blob> contents;  ///< One for each tensor of the crash. Short or empty where bytes are missing.
  io::Bytes kernel_json;           ///< The copy that a core embeds, if any.
};

/// Types, scans and exports `crash.tensors`. Their role, index, size and `readable` must be set, with the shape where
/// it is known, and so must `crash.kind` and `crash.kernel`. Only the roles "input", "output" and "tensor" get a type.
/// A core is scanned only up to a small budget, unless the options ask for its tensors.
/// Problems become warnings of the crash; only an export that fails throws `Error`.
void examine_tensors(Crash& crash, const TensorData& data, const io::Input& input, io::Files& files,
                     const TensorOptions& options);

}  // namespace coretriage::npu
