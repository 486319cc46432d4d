#include "npu/tensors/layout.h"

#include "model/text.h"
#include "npu/tensors/dtype.h"

namespace coretriage::npu {
namespace {

constexpr std::uint64_t kMaxElements = std::uint64_t{1} << 56;
constexpr std::size_t kWidestNumber = 8;

/// Frameworks round a buffer up to 32 bytes, and some then add 32 more.
bool is_padded_size(std::uint64_t size, std::uint64_t needed) {
  return size % 32 == 0 && size > needed && size - needed < 64;
}

}  // namespace

bool holds_elements(const Tensor& tensor) { return is_any_of(tensor.role, {"input", "output", "tensor"}); }

std::optional<std::uint64_t> element_count(const Tensor& tensor) {
  if (!tensor.shape || tensor.shape->empty()) return std::nullopt;
  std::uint64_t count = 1;
  for (const std::uint64_t dimension : *tensor.shape) {
    if (dimension != 0 && count > kMaxElements / dimension) return std::nullopt;
    count *= dimension;
  }
  return count;
}

std::optional<std::size_t> implied_width(const Tensor& tensor) {
  const std::uint64_t count = element_count(tensor).value_or(0);
  if (count == 0) return std::nullopt;
  std::optional<std::size_t> padded;
  int padded_choices = 0;
  for (std::size_t width = 1; width <= kWidestNumber; width *= 2) {
    if (count * width == tensor.bytes) return width;
    if (is_padded_size(tensor.bytes, count * width)) {
      padded = width;
      ++padded_choices;
    }
  }
  return padded_choices == 1 ? padded : std::nullopt;
}

bool width_fits(const Tensor& tensor, std::size_t width) {
  if (width == 0) return true;
  const auto count = element_count(tensor);
  if (!count) return tensor.bytes % width == 0;
  const std::uint64_t needed = *count * width;
  return needed <= tensor.bytes &&
         (is_padded_size(tensor.bytes, needed) || implied_width(tensor).value_or(width) == width);
}

io::Blob without_padding(const Tensor& tensor, const io::Blob& content) {
  const Dtype* dtype = find_dtype(tensor.dtype);
  const auto count = element_count(tensor);
  if (dtype == nullptr || dtype->width == 0 || !count) return content;
  const bool trusted = tensor.dtype_source == "header" || width_fits(tensor, dtype->width);
  return trusted ? content.slice(0, *count * dtype->width) : content;
}

}  // namespace coretriage::npu
