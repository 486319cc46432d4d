#include "npu/tensors/tally.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace coretriage::npu {
namespace {

/// How a type's bits, read as a signed integer, become a key and are classed.
struct KeyRule {
  std::int64_t flip_if_negative = 0;  ///< Floats hold a sign and a magnitude, so the negative ones run backwards.
  std::int64_t flip = 0;              ///< Unsigned integers are moved down by half their range.
  std::int64_t last_finite = 0;       ///< Of the bits below the sign.
  std::int64_t last_number = 0;       ///< Above it: NaN.

  explicit KeyRule(const Dtype& dtype) {
    const auto magnitude = static_cast<std::int64_t>((std::uint64_t{1} << (dtype.width * 8 - 1)) - 1);
    last_finite = last_number = magnitude;
    if (dtype.numeric == Numeric::unsigned_integer) flip = ~magnitude;
    if (dtype.numeric == Numeric::floating) {
      flip_if_negative = magnitude;
      last_finite = static_cast<std::int64_t>(dtype.largest_finite);
      last_number = last_finite + (dtype.has_infinity ? 1 : 0);
    }
  }
};

/// Takes whole vectors off the front of `bytes`: as many as a lane can count. Always inlined, so that it is compiled
/// for the instruction set of its caller.
template <class Lane, std::size_t kVectorBytes>
[[gnu::always_inline]] inline void tally_vectors(const KeyRule& rule, io::Bytes& bytes, Tally& total) {
  using Vector [[gnu::vector_size(kVectorBytes)]] = Lane;
  constexpr Lane kLargest = std::numeric_limits<Lane>::max();
  const Vector largest = Vector{} + kLargest;
  const Vector flip_if_negative = Vector{} + static_cast<Lane>(rule.flip_if_negative);
  const Vector flip = Vector{} + static_cast<Lane>(rule.flip);
  const Vector last_finite = Vector{} + static_cast<Lane>(rule.last_finite);
  const Vector last_number = Vector{} + static_cast<Lane>(rule.last_number);
  Vector lowest = largest;
  Vector highest = ~largest;
  Vector not_finite{};
  Vector nan{};

  const std::size_t size = std::min<std::size_t>(bytes.size() / kVectorBytes, kLargest) * kVectorBytes;
  for (const std::byte *next = bytes.data(), *end = next + size; next != end; next += kVectorBytes) {
    Vector bits;
    std::memcpy(&bits, next, sizeof bits);
    // A comparison gives -1 in each lane where it holds.
    const Vector magnitude = bits & largest;
    const Vector left_out = magnitude > last_finite;
    not_finite -= left_out;
    nan -= magnitude > last_number;
    const Vector key = bits ^ flip ^ ((bits < 0) & flip_if_negative);
    const Vector for_lowest = left_out != 0 ? largest : key;
    const Vector for_highest = left_out != 0 ? ~largest : key;
    lowest = for_lowest < lowest ? for_lowest : lowest;
    highest = for_highest > highest ? for_highest : highest;
  }
  for (std::size_t lane = 0; lane < kVectorBytes / sizeof(Lane); ++lane) {
    total.add({lowest[lane], highest[lane], static_cast<std::uint64_t>(not_finite[lane]),
               static_cast<std::uint64_t>(nan[lane])});
  }
  bytes = bytes.subspan(size);
}

template <class Lane, std::size_t kVectorBytes>
[[gnu::always_inline]] inline Tally tally_lanes(const KeyRule& rule, io::Bytes bytes) {
  Tally total;
  while (bytes.size() >= kVectorBytes) tally_vectors<Lane, kVectorBytes>(rule, bytes, total);
  tally_vectors<Lane, sizeof(Lane)>(rule, bytes, total);
  return total;
}

template <std::size_t kVectorBytes>
[[gnu::always_inline]] inline Tally tally_any_width(const Dtype& dtype, io::Bytes bytes) {
  const KeyRule rule(dtype);
  if (dtype.width == 1) return tally_lanes<std::int8_t, kVectorBytes>(rule, bytes);
  if (dtype.width == 2) return tally_lanes<std::int16_t, kVectorBytes>(rule, bytes);
  if (dtype.width == 4) return tally_lanes<std::int32_t, kVectorBytes>(rule, bytes);
  return tally_lanes<std::int64_t, kVectorBytes>(rule, bytes);
}

#if defined(__x86_64__)
[[gnu::target("avx2")]] Tally tally_with_avx2(const Dtype& dtype, io::Bytes bytes) {
  return tally_any_width<32>(dtype, bytes);
}
#endif

}  // namespace

void Tally::add(const Tally& other) {
  lowest_key = std::min(lowest_key, other.lowest_key);
  highest_key = std::max(highest_key, other.highest_key);
  not_finite += other.not_finite;
  nan += other.nan;
}

Tally tally(const Dtype& dtype, io::Bytes bytes, [[maybe_unused]] VectorSet vectors) {
#if defined(__x86_64__)
  if (vectors == VectorSet::best && __builtin_cpu_supports("avx2")) return tally_with_avx2(dtype, bytes);
#endif
  return tally_any_width<16>(dtype, bytes);
}

Number value_of_key(const Dtype& dtype, std::int64_t key) {
  const KeyRule rule(dtype);
  return value_of(dtype, static_cast<std::uint64_t>(key ^ rule.flip ^ (key < 0 ? rule.flip_if_negative : 0)));
}

}  // namespace coretriage::npu
