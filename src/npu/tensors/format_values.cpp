#include "npu/tensors/format_values.h"

#include <fmt/core.h>

#include <cmath>
#include <variant>

#include "npu/tensors/dtype.h"

namespace coretriage::npu {
namespace {

std::string element_text(const Dtype& dtype, const Number& value) {
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr) return std::visit([](auto integer) { return fmt::format("{}", integer); }, value);
  if (std::isnan(*real)) return "nan";
  // A float holds every narrower type exactly, and prints without the digits that a double would add.
  return dtype.width <= sizeof(float) ? fmt::format("{}", static_cast<float>(*real)) : fmt::format("{}", *real);
}

}  // namespace

std::vector<std::string> format_values(io::Bytes bytes, std::string_view as) {
  std::vector<std::string> texts;
  if (as == "hex") {
    for (std::size_t at = 0; at < bytes.size(); ++at) texts.push_back(io::to_hex(bytes.subspan(at, 1)));
    return texts;
  }
  const Dtype& dtype = require_dtype(as);
  for (std::size_t position = 0; position < bytes.size() / dtype.width; ++position) {
    texts.push_back(element_text(dtype, element_at(dtype, bytes, position)));
  }
  return texts;
}

}  // namespace coretriage::npu
