#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/files.h"

namespace coretriage::symbols {

/// The files under some folders, by name. A huge tree is listed only as far as its upper levels.
class SearchTree {
 public:
  SearchTree(const io::Files& files, const std::vector<std::string>& folders);

  /// The paths of the files called `name`, or that with a further suffix, as in "app.debug" and "libfoo.so.1.2".
  [[nodiscard]] std::vector<std::string> files_like(const std::string& name) const;

 private:
  std::multimap<std::string, std::string> paths_;
};

}  // namespace coretriage::symbols
