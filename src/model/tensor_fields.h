#pragma once

#include "coretriage/model/tensor.h"
#include "model/fields.h"

namespace coretriage {

void describe(Is<TensorElement> auto& element, auto& field) {
  field.always("position", element.position);
  field.always("value", element.value);
}

void describe(Is<IndexCheck> auto& check, auto& field) {
  field.always("data_tensor", check.data_tensor);
  field.always("axis", check.axis);
  field.always("axis_size", check.axis_size);
  field("axis_assumed", check.axis_assumed);
  field.always("out_of_range", check.out_of_range);
  field("elements", check.elements);
  field("negative", check.negative);
}

void describe(Is<Tensor> auto& tensor, auto& field) {
  field.always("role", tensor.role);
  field.always("index", tensor.index);
  field("name", tensor.name);
  field("arg_index", tensor.arg_index);
  field.hex("address", tensor.address);
  field.always("bytes", tensor.bytes);
  field.always("readable", tensor.readable);
  field("dtype", tensor.dtype);
  field("dtype_source", tensor.dtype_source);
  field("format", tensor.format);
  field("shape", tensor.shape);
  field("min", tensor.min);
  field("max", tensor.max);
  field("nan", tensor.nan);
  field("inf", tensor.inf);
  field("first_nan", tensor.first_nan);
  field("first_inf", tensor.first_inf);
  field("near_limit", tensor.near_limit);
  field("all_zero", tensor.all_zero);
  field("index_check", tensor.index_check);
  field("words", tensor.words);
  field("note", tensor.note);
  field("exported", tensor.exported);
}

}  // namespace coretriage
