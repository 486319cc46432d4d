#pragma once

#include <map>
#include <string>
#include <string_view>

#include "coretriage/model/report.h"
#include "io/temporary.h"
#include "symbols/cache.h"

namespace coretriage::test {

/// The demo core and its kernel, with a cache whose files can be given any content.
class CacheScene {
 public:
  CacheScene();

  /// What a run left in the cache, without the checksum.
  [[nodiscard]] std::string sound_body() const;
  /// Runs with `body` in each cache file, under a correct checksum and owner.
  [[nodiscard]] Report read_with(std::string_view body) const;

 private:
  [[nodiscard]] Report ask_everything() const;

  io::TemporaryDirectory folder_;
  std::map<std::string, std::string> owners_;  ///< By the path of the cache file.
  symbols::Answers sound_answers_;
};

}  // namespace coretriage::test
