#pragma once

#include <string_view>

#include "coretriage/model/tensor.h"
#include "io/bytes.h"

namespace coretriage::npu {

/// Gives a tensor the usual type of the width that its shape and size imply, labelled as a guess, with the other
/// candidates in its note. Leaves it untyped if they imply none.
void guess_dtype(Tensor& tensor, io::Bytes content, std::string_view kernel);

}  // namespace coretriage::npu
