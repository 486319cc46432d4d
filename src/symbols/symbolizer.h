#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "coretriage/options.h"
#include "io/files.h"
#include "symbols/binary.h"
#include "symbols/cache.h"
#include "symbols/search_tree.h"

namespace coretriage::symbols {

/// Finds and keeps the binaries of a run, so that crashes of one program share them. Not thread-safe.
class Symbolizer {
 public:
  /// `given` are the paths of the binaries among the inputs.
  Symbolizer(io::Files& files, SearchOptions options, std::vector<std::string> given = {});
  Symbolizer(const Symbolizer&) = delete;
  Symbolizer& operator=(const Symbolizer&) = delete;

  [[nodiscard]] io::Files& files() { return files_; }
  [[nodiscard]] const SearchOptions& options() const { return options_; }
  [[nodiscard]] const std::vector<std::string>& given() const { return given_; }
  [[nodiscard]] const Cache& cache() const { return cache_; }

  /// The same object for the same file. Throws `Error` if it is not a usable ELF file.
  [[nodiscard]] std::shared_ptr<Binary> open(const std::string& path);
  /// An image that is no file of its own: a kernel, the vdso. The same object for the same name and content.
  [[nodiscard]] std::shared_ptr<Binary> open(const std::string& name, const io::Blob& content);

  /// The existing files that could be the module recorded as `path`, best first: under the sysroot, in the search
  /// directories, in `beside`, in build-id trees, and at the path itself. The caller verifies them.
  /// The given binaries are not among them.
  [[nodiscard]] std::vector<std::string> candidates(const std::string& path, const std::string& build_id,
                                                    const std::string& beside);
  /// What lies at any depth of the search directories. They are listed on first use: ask only when all else has failed.
  [[nodiscard]] const SearchTree& search_tree();
  /// Asks the debuginfod servers, if the user allowed it. `kind` is "executable" or "debuginfo".
  [[nodiscard]] std::optional<std::string> download(const std::string& build_id, const std::string& kind);

  /// Writes what was looked up to the cache. Call it between inputs: it also lets go of binaries when there are many.
  void save_cache();

 private:
  io::Files& files_;
  SearchOptions options_;
  std::vector<std::string> given_;
  Cache cache_;
  std::optional<SearchTree> search_tree_;
  std::map<std::string, std::shared_ptr<Binary>> binaries_;
  std::map<std::string, std::optional<std::string>> downloads_;
};

}  // namespace coretriage::symbols
