#include "npu/tensors/dump_log_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "model/text.h"

namespace coretriage::npu {
namespace {

/// Addresses by argument slot and size. The tensors of a list share a slot, and keep their order.
using LoggedAddresses = std::multimap<std::pair<std::uint64_t, std::uint64_t>, Address>;

/// The word after `label`, or an empty one.
std::string_view word_after(std::string_view line, std::string_view label) {
  const std::size_t start = line.find(label);
  if (start == std::string_view::npos) return {};
  const std::string_view rest = trim(line.substr(start + label.size()));
  return rest.substr(0, rest.find_first_of(" ,;"));
}

void take_id(std::string_view line, std::string_view label, std::optional<std::int64_t>& id) {
  const auto number = parse_number(word_after(line, label));
  if (!id && number && *number < UINT32_MAX) id = static_cast<std::int64_t>(*number);
}

void take_launch(std::string_view line, Crash& crash) {
  take_id(line, "stream_id:", crash.stream);
  take_id(line, "task_id:", crash.task);
  if (const auto type = word_after(line, "node_type:"); !type.empty()) crash.kernel = type;
}

void place_tensors(LoggedAddresses addresses, std::vector<Tensor>& tensors) {
  for (Tensor& tensor : tensors) {
    if (!tensor.arg_index) continue;
    const LoggedAddresses::key_type key{*tensor.arg_index, tensor.bytes};
    const auto found = addresses.lower_bound(key);
    if (found == addresses.end() || found->first != key) continue;
    tensor.address = found->second;
    addresses.erase(found);
  }
}

}  // namespace

void apply_dump_log_lines(std::string_view lines, Crash& crash) {
  LoggedAddresses addresses;
  std::uint64_t slot = 0;
  std::optional<std::uint64_t> null_slot;
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(lines.size(), line.size() + 1));
    if (contains(line, "[AIC_INFO]")) take_launch(line, crash);
    if (contains(line, "begin to load")) slot = parse_number(word_after(line, "index:")).value_or(UINT64_MAX);
    if (contains(line, "address maybe invalid") && !null_slot) null_slot = slot;
    const auto address = parse_hex(word_after(line, "addr:"));
    const auto size = parse_number(word_after(line, "size:"));
    if (address && size) addresses.insert({{slot, *size}, *address});
  }
  place_tensors(std::move(addresses), crash.tensors);
  if (null_slot) {
    crash.warnings.push_back(fmt::format("the runtime found no valid address in argument {}", *null_slot));
  }
}

}  // namespace coretriage::npu
