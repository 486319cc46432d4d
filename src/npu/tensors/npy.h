#pragma once

#include <string>

#include "coretriage/model/tensor.h"
#include "io/blob.h"

namespace coretriage::npu {

/// Writes a tensor of the input `source` as a NumPy file in `directory`, and returns its path. Throws `Error`.
/// A floating type that NumPy lacks is widened to float32, which is exact. Anything else unknown is written as bytes.
[[nodiscard]] std::string export_npy(const Tensor& tensor, const io::Blob& content, const std::string& source,
                                     const std::string& directory);

}  // namespace coretriage::npu
