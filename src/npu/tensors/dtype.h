#pragma once

// Element types, and what their bits mean.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "coretriage/model/basics.h"
#include "io/bytes.h"

namespace coretriage::npu {

/// `opaque` is a type that is named but not ordered or not decoded, such as complex64 or int4.
enum class Numeric { signed_integer, unsigned_integer, floating, opaque };

struct Dtype {
  std::string_view name;
  std::string_view short_name;
  std::size_t width = 0;  ///< In bytes. 0 if an element is not a whole number of them.
  Numeric numeric = Numeric::opaque;
  std::string_view npy;  ///< NumPy's name for it, if it has one.
  int fraction_bits = 0;
  std::uint64_t largest_finite = 0;  ///< The bits of a floating type's largest value.
  bool has_infinity = true;          ///< It follows `largest_finite`. Everything above is NaN.

  [[nodiscard]] bool is_integer() const {
    return numeric == Numeric::signed_integer || numeric == Numeric::unsigned_integer;
  }
};

/// By any usual spelling: "float16", "f16", "fp16", "half", "DT_FLOAT16". Null if there is no such type.
[[nodiscard]] const Dtype* find_dtype(std::string_view spelling);
/// The same for a type that a user asks for. Throws an `Error` that lists the choices.
[[nodiscard]] const Dtype& require_dtype(std::string_view spelling);
/// By its number in an exception dump. Null for "undefined" and for numbers not known.
[[nodiscard]] const Dtype* dtype_of_dump_code(std::uint64_t code);

/// The exact value of an element's bits. Requires a type that is not opaque.
[[nodiscard]] Number value_of(const Dtype& dtype, std::uint64_t bits);
/// Requires also that `bytes` holds that element.
[[nodiscard]] Number element_at(const Dtype& dtype, io::Bytes bytes, std::uint64_t position);

}  // namespace coretriage::npu
