#include "gate/grouping.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace coretriage::gate {

std::vector<Group> group_crashes(const std::vector<Crash>& crashes) {
  std::map<std::string_view, Group> by_id;
  for (const Crash& crash : crashes) {
    Group& group = by_id[crash.signature.id];
    group.signature = crash.signature;
    ++group.count;
    group.sources.push_back(crash.source);
  }
  std::vector<Group> groups;
  groups.reserve(by_id.size());
  for (auto& [id, group] : by_id) {
    std::ranges::sort(group.sources);
    group.sources.erase(std::unique(group.sources.begin(), group.sources.end()), group.sources.end());
    groups.push_back(std::move(group));
  }
  std::ranges::sort(groups, [](const Group& left, const Group& right) {
    return std::tie(right.count, left.signature.text, left.signature.id) <
           std::tie(left.count, right.signature.text, right.signature.id);
  });
  return groups;
}

}  // namespace coretriage::gate
