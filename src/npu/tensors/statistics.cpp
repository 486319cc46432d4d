#include "npu/tensors/statistics.h"

#include <algorithm>
#include <cmath>
#include <variant>

#include "io/sparse.h"
#include "npu/tensors/dtype.h"
#include "npu/tensors/tally.h"

namespace coretriage::npu {
namespace {

constexpr double kNearLimit = 0.9;

bool has_nan(const Tally& found) { return found.nan > 0; }
bool has_inf(const Tally& found) { return found.not_finite > found.nan; }

/// Halves the piece until one element is left, which costs as much as one more pass. Requires that there is one.
std::uint64_t first_position(const Dtype& dtype, io::Bytes piece, bool (*is_in)(const Tally&)) {
  std::uint64_t first = 0;
  for (std::uint64_t count = piece.size() / dtype.width; count > 1;) {
    const std::uint64_t half = count / 2;
    if (is_in(tally(dtype, piece.subspan(first * dtype.width, half * dtype.width)))) {
      count = half;
    } else {
      first += half;
      count -= half;
    }
  }
  return first;
}

double magnitude_of(const Number& number) {
  return std::visit([](auto value) { return std::abs(static_cast<double>(value)); }, number);
}

/// Quantised data, masks and hashes use their whole range by design, so narrow and unsigned types are never near it.
bool is_near_limit(const Dtype& dtype, double magnitude) {
  if (dtype.numeric == Numeric::floating && dtype.width >= 2) {
    return magnitude > kNearLimit * magnitude_of(value_of(dtype, dtype.largest_finite));
  }
  return dtype.numeric == Numeric::signed_integer && dtype.width >= 4 &&
         magnitude > std::ldexp(kNearLimit, static_cast<int>(dtype.width) * 8 - 1);
}

void record_tally(Tensor& tensor, const Dtype& dtype, const Tally& total, std::uint64_t elements) {
  tensor.nan = total.nan;
  tensor.inf = total.not_finite - total.nan;
  if (total.not_finite == elements) return;
  const Number lowest = value_of_key(dtype, total.lowest_key);
  const Number highest = value_of_key(dtype, total.highest_key);
  tensor.min = lowest;
  tensor.max = highest;
  tensor.near_limit = is_near_limit(dtype, std::max(magnitude_of(lowest), magnitude_of(highest)));
}

}  // namespace

void compute_statistics(Tensor& tensor, const io::Blob& content) {
  const Dtype* dtype = find_dtype(tensor.dtype);
  const bool numeric = dtype != nullptr && dtype->numeric != Numeric::opaque;
  bool all_zero = true;
  Tally total;
  content.for_each_piece([&](io::Bytes piece, std::uint64_t offset) {
    all_zero = all_zero && io::is_all_zero(piece);
    if (!numeric) return;
    // Of zeros, which the line above has just read, one tells as much as all.
    const Tally found = tally(*dtype, all_zero ? io::clamp(piece, 0, dtype->width) : piece);
    const std::uint64_t before = offset / dtype->width;
    if (has_nan(found) && !has_nan(total)) tensor.first_nan = before + first_position(*dtype, piece, has_nan);
    if (has_inf(found) && !has_inf(total)) tensor.first_inf = before + first_position(*dtype, piece, has_inf);
    total.add(found);
  });
  tensor.all_zero = all_zero;
  if (numeric) record_tally(tensor, *dtype, total, content.size() / dtype->width);
}

}  // namespace coretriage::npu
