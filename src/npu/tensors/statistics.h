#pragma once

#include "coretriage/model/tensor.h"
#include "io/blob.h"

namespace coretriage::npu {

/// Sets `all_zero` and, if the tensor has a numeric type, its exact range and its NaN and Inf. Takes little memory.
void compute_statistics(Tensor& tensor, const io::Blob& content);

}  // namespace coretriage::npu
