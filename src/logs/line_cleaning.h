#pragma once

#include <string>
#include <string_view>

namespace coretriage::logs {

/// Undoes what terminals, editors and web pages do to a line: another encoding, colour codes (as bytes or spelled
/// out), HTML escapes, no-break spaces, stray zeros and byte-order marks.
class LineCleaner {
 public:
  /// The result lasts until the next call, and no longer than `raw`.
  [[nodiscard]] std::string_view clean(std::string_view raw);

 private:
  std::string decoded_;
  std::string cleaned_;
};

}  // namespace coretriage::logs
