#include "npu/tensors/guess.h"

#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>

#include "model/text.h"
#include "npu/tensors/layout.h"

namespace coretriage::npu {
namespace {

constexpr std::uint64_t kGuessSampleBytes = 1024;

struct Guess {
  std::string_view dtype;
  std::string_view others;
};

/// Read as floats, small integers would be subnormal or NaN, which real data mostly is not.
bool looks_like_int32(io::Bytes content) {
  constexpr std::int64_t kSmall = 1 << 22;
  int balance = 0;
  for (io::ByteReader sample(io::clamp(content, 0, kGuessSampleBytes), "tensor"); sample.remaining() >= 4;) {
    const std::int64_t value = sample.i32();
    if (value != 0) balance += std::abs(value) < kSmall ? 1 : -1;
  }
  return balance > 0;
}

Guess guess_for_width(std::size_t width, io::Bytes content, std::string_view kernel) {
  if (width == 1) return {"int8", "uint8 or bool"};
  if (width == 2 && contains_any(to_lower(kernel), {"bf16", "bfloat16"})) return {"bfloat16", "float16 or int16"};
  if (width == 2) return {"float16", "bfloat16 or int16"};
  if (width == 4) return looks_like_int32(content) ? Guess{"int32", "float32"} : Guess{"float32", "int32"};
  return {"int64", "float64"};
}

}  // namespace

void guess_dtype(Tensor& tensor, io::Bytes content, std::string_view kernel) {
  const auto width = implied_width(tensor);
  if (!width) return;
  const Guess guess = guess_for_width(*width, content, kernel);
  tensor.dtype = guess.dtype;
  tensor.dtype_source = "guess";
  tensor.note = fmt::format("could be {}: set it with --dtype", guess.others);
}

}  // namespace coretriage::npu
