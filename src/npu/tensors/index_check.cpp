#include "npu/tensors/index_check.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "model/device_names.h"
#include "model/text.h"
#include "npu/tensors/dtype.h"
#include "npu/tensors/layout.h"

namespace coretriage::npu {
namespace {

constexpr std::size_t kMaxListedIndices = 8;

using Shape = std::vector<std::uint64_t>;
/// Positions in the crash's list of tensors.
using TensorPositions = std::vector<std::size_t>;

/// Whether its first two inputs are a tensor and indices along one of that tensor's axes. The look-alikes are
/// collectives, take a mask, or index something else: a gradient's output, a cache's blocks and slots together.
bool takes_indices(std::string_view name) {
  return contains_any(name, {"gather", "scatter", "embedding", "indexselect", "indexadd", "indexcopy", "indexfill"}) &&
         !contains_any(name, {"allgather", "reducescatter", "mask", "grad", "backward", "cache", "rotary", "moe"});
}

bool holds_indices(const Tensor& tensor) {
  const Dtype* dtype = find_dtype(tensor.dtype);
  return dtype != nullptr && dtype->is_integer() && dtype->width >= 4;
}

TensorPositions with_role(const Crash& crash, std::initializer_list<std::string_view> roles) {
  TensorPositions positions;
  for (std::size_t i = 0; i < crash.tensors.size(); ++i) {
    if (is_any_of(crash.tensors[i].role, roles)) positions.push_back(i);
  }
  return positions;
}

/// The axis that GatherV2 takes as its third input, which may count from the end.
std::optional<std::size_t> axis_from_input(const Tensor& tensor, const io::Blob& content, std::size_t rank) {
  const bool is_one_integer = content.size() == 4 || content.size() == 8;
  if (!is_one_integer || element_count(tensor).value_or(1) != 1) return std::nullopt;
  const std::int64_t given = io::ByteReader(content.bytes(), "axis").i32();
  const auto axis = static_cast<std::size_t>(given < 0 ? given + static_cast<std::int64_t>(rank) : given);
  return axis < rank ? std::optional(axis) : std::nullopt;
}

/// A gather's output has the shape of its data, with the shape of the indices in place of the axis.
std::optional<std::size_t> axis_from_output(const Shape& data, const Shape& indices, const Shape& output) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < data.size(); ++axis) {
    Shape expected = data;
    expected.insert(expected.erase(expected.begin() + static_cast<std::ptrdiff_t>(axis)), indices.begin(),
                    indices.end());
    if (expected == output) axes.push_back(axis);
  }
  return axes.size() == 1 ? std::optional(axes.front()) : std::nullopt;
}

std::optional<std::size_t> known_axis(const Crash& crash, const std::vector<io::Blob>& contents,
                                      const TensorPositions& inputs, const Shape& data) {
  const std::string name = operator_spelling(crash.kernel);
  if (data.size() == 1 || contains(name, "embedding")) return 0;
  if (contains_any(name, {"gatherv2", "gatherv3"}) && inputs.size() > 2) {
    const Tensor& tensor = crash.tensors[inputs[2]];
    if (const auto axis = axis_from_input(tensor, without_padding(tensor, contents[inputs[2]]), data.size())) {
      return axis;
    }
  }
  const TensorPositions outputs = with_role(crash, {"output"});
  if (outputs.empty() || !contains_any(name, {"gather", "indexselect"}) || contains(name, "gathernd")) {
    return std::nullopt;
  }
  return axis_from_output(data, crash.tensors[inputs[1]].shape.value_or(Shape{}),
                          crash.tensors[outputs[0]].shape.value_or(Shape{}));
}

enum class IndexFit { inside, from_end, outside };

IndexFit fit_of(const Number& index, std::uint64_t size) {
  const auto* value = std::get_if<std::int64_t>(&index);
  if (value == nullptr) return IndexFit::outside;
  if (*value >= 0) return static_cast<std::uint64_t>(*value) < size ? IndexFit::inside : IndexFit::outside;
  return static_cast<std::uint64_t>(~*value) < size ? IndexFit::from_end : IndexFit::outside;
}

void find_misfits(IndexCheck& check, const Dtype& dtype, const io::Blob& indices) {
  indices.for_each_piece([&](io::Bytes piece, std::uint64_t offset) {
    for (std::uint64_t position = 0; position < piece.size() / dtype.width; ++position) {
      const Number index = element_at(dtype, piece, position);
      const IndexFit fit = fit_of(index, check.axis_size);
      if (fit == IndexFit::from_end) ++check.negative;
      if (fit == IndexFit::outside && ++check.out_of_range <= kMaxListedIndices) {
        check.elements.push_back({offset / dtype.width + position, index});
      }
    }
  });
}

}  // namespace

void check_indices(Crash& crash, const std::vector<io::Blob>& contents) {
  const std::string name = operator_spelling(crash.kernel);
  TensorPositions inputs = with_role(crash, {"input", "tensor"});
  if (!takes_indices(name) || inputs.size() < 2) return;
  // Some embedding kernels take the ids before the table.
  if (contains(name, "embedding") && !holds_indices(crash.tensors[inputs[1]])) std::swap(inputs[0], inputs[1]);
  const Tensor& data = crash.tensors[inputs[0]];
  Tensor& indices = crash.tensors[inputs[1]];
  // ScatterNd has its indices first, and the shape of a blocked format is not the one that is indexed.
  if (!holds_indices(indices) || (contains(name, "scatternd") && holds_indices(data))) return;
  if (!indices.min || !indices.max || !data.shape || data.shape->empty()) return;
  if (contains_any(data.format, {"FRACTAL", "C0"})) return;

  const Shape& shape = *data.shape;
  const auto known = known_axis(crash, contents, inputs, shape);
  const std::size_t axis = known.value_or(std::ranges::max_element(shape) - shape.begin());
  IndexCheck check{.data_tensor = static_cast<std::uint32_t>(inputs[0]),
                   .axis = static_cast<std::uint32_t>(axis),
                   .axis_size = shape[axis],
                   .axis_assumed = !known};
  if (fit_of(*indices.min, check.axis_size) != IndexFit::inside ||
      fit_of(*indices.max, check.axis_size) != IndexFit::inside) {
    find_misfits(check, require_dtype(indices.dtype), without_padding(indices, contents[inputs[1]]));
  }
  indices.index_check = std::move(check);
}

}  // namespace coretriage::npu
