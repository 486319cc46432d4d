#pragma once

#include "coretriage/model/tensor.h"
#include "model/fields.h"

namespace coretriage {

void describe(Is<Tensor> auto& tensor, auto& field) {
  field.always("role", tensor.role);
  field.always("index", tensor.index);
  field("arg_index", tensor.arg_index);
  field.hex("address", tensor.address);
  field.always("bytes", tensor.bytes);
  field.always("readable", tensor.readable);
  field("dtype", tensor.dtype);
  field("dtype_source", tensor.dtype_source);
  field("shape", tensor.shape);
  field("min", tensor.min);
  field("max", tensor.max);
  field("nan", tensor.nan);
  field("inf", tensor.inf);
  field("all_zero", tensor.all_zero);
}

}  // namespace coretriage
