#include "npu/tensors/dtype.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>
#include <utility>

#include "coretriage/error.h"
#include "model/text.h"

namespace coretriage::npu {
namespace {

/// In the order of their numbers in an exception dump, from 1.
constexpr auto kDtypes = std::to_array<Dtype>({
    {"float32", "f32", 4, Numeric::floating, "<f4", 23, 0x7f7fffff},
    {"float16", "f16", 2, Numeric::floating, "<f2", 10, 0x7bff},
    {"int8", "i8", 1, Numeric::signed_integer, "|i1"},
    {"uint8", "u8", 1, Numeric::unsigned_integer, "|u1"},
    {"int16", "i16", 2, Numeric::signed_integer, "<i2"},
    {"uint16", "u16", 2, Numeric::unsigned_integer, "<u2"},
    {"int32", "i32", 4, Numeric::signed_integer, "<i4"},
    {"int64", "i64", 8, Numeric::signed_integer, "<i8"},
    {"uint32", "u32", 4, Numeric::unsigned_integer, "<u4"},
    {"uint64", "u64", 8, Numeric::unsigned_integer, "<u8"},
    {"bool", "", 1, Numeric::unsigned_integer, "|b1"},
    {"float64", "f64", 8, Numeric::floating, "<f8", 52, 0x7fefffffffffffff},
    {"string"},
    {"dual_sub_int8"},
    {"dual_sub_uint8"},
    {"complex64", "", 8, Numeric::opaque, "<c8"},
    {"complex128", "", 16, Numeric::opaque, "<c16"},
    {"qint8", "", 1, Numeric::signed_integer, "|i1"},
    {"qint16", "", 2, Numeric::signed_integer, "<i2"},
    {"qint32", "", 4, Numeric::signed_integer, "<i4"},
    {"quint8", "", 1, Numeric::unsigned_integer, "|u1"},
    {"quint16", "", 2, Numeric::unsigned_integer, "<u2"},
    {"resource"},
    {"string_ref"},
    {"dual"},
    {"variant"},
    {"bfloat16", "bf16", 2, Numeric::floating, "", 7, 0x7f7f},
    {"int4"},
    {"uint1"},
    {"int2"},
    {"uint2"},
    {"complex32", "", 4},
    {"hifloat8", "", 1},
    {"float8_e5m2", "", 1, Numeric::floating, "", 2, 0x7b},
    {"float8_e4m3fn", "", 1, Numeric::floating, "", 3, 0x7e, false},
    {"float8_e8m0", "", 1},
    {"float6_e3m2"},
    {"float6_e2m3"},
    {"float4_e2m1"},
    {"float4_e1m2"},
    {"hifloat4"},
    {"hifloat4_scale"},
});

constexpr auto kOtherSpellings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"half", "float16"},
    {"fp16", "float16"},
    {"float", "float32"},
    {"fp32", "float32"},
    {"double", "float64"},
    {"fp64", "float64"},
});

double float_magnitude(const Dtype& dtype, std::uint64_t bits) {
  if (bits > dtype.largest_finite) {
    const bool infinite = dtype.has_infinity && bits == dtype.largest_finite + 1;
    return infinite ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  }
  const int exponent_bits = static_cast<int>(dtype.width) * 8 - 1 - dtype.fraction_bits;
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const int exponent = static_cast<int>(bits >> dtype.fraction_bits);
  const std::uint64_t leading_one = std::uint64_t{1} << dtype.fraction_bits;
  const std::uint64_t significand = (bits & (leading_one - 1)) | (exponent == 0 ? 0 : leading_one);
  return std::ldexp(static_cast<double>(significand), std::max(exponent, 1) - bias - dtype.fraction_bits);
}

}  // namespace

const Dtype* find_dtype(std::string_view spelling) {
  const std::string lower = to_lower(spelling);
  std::string_view name = lower;
  if (name.starts_with("dt_")) name.remove_prefix(3);
  if (name.ends_with("_t")) name.remove_suffix(2);
  if (name.empty()) return nullptr;
  for (const auto& [other, usual] : kOtherSpellings) {
    if (name == other) name = usual;
  }
  const auto* found = std::ranges::find_if(
      kDtypes, [name](const Dtype& dtype) { return name == dtype.name || name == dtype.short_name; });
  return found == kDtypes.end() ? nullptr : found;
}

const Dtype& require_dtype(std::string_view spelling) {
  const Dtype* dtype = find_dtype(spelling);
  if (dtype == nullptr || dtype->numeric == Numeric::opaque) {
    throw Error(fmt::format(
        "'{}' is not an element type that can be decoded: use f16, bf16, f32, f64, i8 to i64, u8 to u64 or bool",
        spelling));
  }
  return *dtype;
}

const Dtype* dtype_of_dump_code(std::uint64_t code) {
  return code >= 1 && code <= kDtypes.size() ? &kDtypes.at(code - 1) : nullptr;
}

Number value_of(const Dtype& dtype, std::uint64_t bits) {
  const std::uint64_t sign = std::uint64_t{1} << (dtype.width * 8 - 1);
  const std::uint64_t below_sign = bits & (sign - 1);
  const bool negative = (bits & sign) != 0;
  if (dtype.numeric == Numeric::floating) return std::copysign(float_magnitude(dtype, below_sign), negative ? -1 : 1);
  if (!negative) return static_cast<std::int64_t>(below_sign);
  if (dtype.numeric == Numeric::signed_integer) return static_cast<std::int64_t>(below_sign - sign);
  // Only what no int64 can hold is kept as unsigned, so that each value has one form.
  if (dtype.width == sizeof bits) return bits;
  return static_cast<std::int64_t>(below_sign | sign);
}

Number element_at(const Dtype& dtype, io::Bytes bytes, std::uint64_t position) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.subspan(position * dtype.width).data(), dtype.width);
  return value_of(dtype, bits);
}

}  // namespace coretriage::npu
