#include "io/links.h"

#include <string_view>
#include <utility>
#include <vector>

#include "model/text.h"

namespace coretriage::io {

std::string resolve_links(const std::string& path, const LinkReader& read_link) {
  constexpr int kMaxLinks = 40;
  constexpr std::size_t kMaxResolvedBytes = 4096;
  std::vector<std::string> pending;  // The next component is the last.
  const auto push = [&](std::string_view text) {
    const std::vector<std::string_view> parts = split(text, '/');
    pending.insert(pending.end(), parts.rbegin(), parts.rend());
  };
  push(path);
  std::string resolved;
  for (int links = 0; !pending.empty();) {
    const std::string part = std::move(pending.back());
    pending.pop_back();
    if (part == ".." && !resolved.empty()) resolved.erase(resolved.rfind('/'));
    if (is_any_of(part, {"", ".", ".."})) continue;
    const std::string next = resolved + '/' + part;
    const std::optional<std::string> target = read_link(next);
    if (next.size() > kMaxResolvedBytes || (target && (++links > kMaxLinks || target->size() > kMaxResolvedBytes)))
      return {};
    if (!target) {
      resolved = next;
      continue;
    }
    if (target->starts_with('/')) resolved.clear();
    push(*target);
  }
  return resolved.empty() ? "/" : resolved;
}

}  // namespace coretriage::io
