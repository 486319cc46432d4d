#include "npu/kernel/kernel_name.h"

#include <string>

#include "model/names.h"
#include "model/text.h"

namespace coretriage::npu {
namespace {

std::string_view without_key(std::string_view name) {
  const std::size_t last = name.find_last_not_of("0123456789");
  return last != std::string_view::npos && last + 1 < name.size() && name[last] == '_' ? name.substr(0, last) : name;
}

/// What comes before the hash, if there is one.
std::optional<std::string_view> operator_of(std::string_view name) {
  constexpr std::size_t kHashDigits = 32;
  for (const std::string_view part : split(name, '_')) {
    if (part.size() == kHashDigits && part.find_first_not_of("0123456789abcdef") == std::string_view::npos) {
      return name.substr(0, static_cast<std::size_t>(part.data() - name.data()));
    }
  }
  return std::nullopt;
}

}  // namespace

NameMatch match_kernel_name(std::string_view symbol, std::string_view kernel) {
  symbol = without_mix_suffix(symbol);
  kernel = without_mix_suffix(kernel);
  if (kernel.empty()) return NameMatch::none;
  if (symbol == kernel || (symbol.starts_with("_Z") && function_name(symbol) == kernel)) return NameMatch::exact;
  if (without_key(symbol) == kernel || symbol == without_key(kernel)) return NameMatch::but_for_key;
  const bool related =
      operator_of(symbol).value_or(without_key(symbol)) == operator_of(kernel).value_or(without_key(kernel));
  return related ? NameMatch::same_operator : NameMatch::none;
}

std::optional<std::uint64_t> tiling_key_of(std::string_view kernel) {
  kernel = without_mix_suffix(kernel);
  const std::string_view stem = without_key(kernel);
  if (stem == kernel || !operator_of(stem)) return std::nullopt;
  return parse_number(kernel.substr(stem.size() + 1));
}

}  // namespace coretriage::npu
