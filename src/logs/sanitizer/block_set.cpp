#include "logs/sanitizer/block_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <vector>

#include "logs/sanitizer/phrases.h"
#include "model/text.h"

namespace coretriage::logs {

void BlockSet::add(std::string_view blocks) {
  for (std::string_view group : split(blocks, ')')) {
    if (group.starts_with(',')) group.remove_prefix(1);
    const std::string_view kind = phrase_before(group, "(");
    if (!is_any_of(kind, {"aiv", "aic", "aicore"})) continue;
    for (const std::string_view range : split(phrase_after(group, "("), ',')) {
      add_range(range, kinds_[std::string(kind)]);
    }
  }
}

void BlockSet::add_range(std::string_view range, Ranges& ranges) {
  auto first = parse_number(phrase_before(range, "-"));
  auto last = contains(range, "-") ? parse_number(phrase_after(range, "-")) : first;
  if (!first || !last || *first > *last || *last > UINT32_MAX) return;
  for (auto next = ranges.upper_bound(*last + 1); next != ranges.begin() && std::prev(next)->second + 1 >= *first;) {
    const auto touched = std::prev(next);
    first = std::min(*first, touched->first);
    last = std::max(*last, touched->second);
    next = ranges.erase(touched);
  }
  if (ranges.size() < kMaxBlockRanges) ranges[*first] = *last;
}

std::string BlockSet::text() const {
  std::vector<std::string> groups;
  for (const auto& [kind, ranges] : kinds_) {
    std::vector<std::string> parts;
    for (const auto& [first, last] : ranges) {
      parts.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    }
    if (!parts.empty()) groups.push_back(fmt::format("{}({})", kind, join(parts, ",")));
  }
  return join(groups, ",");
}

}  // namespace coretriage::logs
