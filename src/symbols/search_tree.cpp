#include "symbols/search_tree.h"

#include <deque>
#include <set>

#include "coretriage/error.h"
#include "model/text.h"

namespace coretriage::symbols {
namespace {

constexpr std::size_t kMaxSearchedEntries = 20'000;

std::vector<std::string> names_in(const io::Files& files, const std::string& folder) {
  try {
    return files.list(folder);
  } catch (const Error&) {
    return {};
  }
}

/// app.cpp and app.1234.core lie beside app too.
bool is_binary_suffix(std::string_view suffix) {
  return is_any_of(suffix, {".debug", ".dbg", ".dwarf", ".sym", ".unstripped"}) ||
         suffix.find_first_not_of(".0123456789") == std::string_view::npos;
}

}  // namespace

SearchTree::SearchTree(const io::Files& files, const std::vector<std::string>& folders) {
  std::set<std::string> visited;
  std::size_t entries = 0;
  for (std::deque<std::string> pending(folders.begin(), folders.end()); !pending.empty(); pending.pop_front()) {
    if (!visited.insert(files.canonical(pending.front())).second) continue;
    for (const std::string& name : names_in(files, pending.front())) {
      if (++entries > kMaxSearchedEntries) return;
      std::string path = pending.front() + '/' + name;
      const io::FileType type = files.status(path).type;
      if (type == io::FileType::regular) {
        paths_.emplace(name, std::move(path));
      } else if (type == io::FileType::directory && !is_any_of(name, {".git", ".build-id"})) {
        pending.push_back(std::move(path));
      }
    }
  }
}

std::vector<std::string> SearchTree::files_like(const std::string& name) const {
  std::vector<std::string> found;
  for (auto entry = paths_.lower_bound(name); entry != paths_.end() && entry->first.starts_with(name); ++entry) {
    const std::string_view suffix = std::string_view(entry->first).substr(name.size());
    if (suffix.empty() || (suffix.starts_with('.') && is_binary_suffix(suffix))) found.push_back(entry->second);
  }
  return found;
}

}  // namespace coretriage::symbols
