#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace coretriage::logs {

inline constexpr std::size_t kMaxBlockRanges = 1024;

/// Block indexes by kind of core, in mssanitizer's notation: "aiv(0-3,7),aic(1)".
class BlockSet {
 public:
  /// Ignores what is not in that notation.
  void add(std::string_view blocks);
  [[nodiscard]] std::string text() const;

 private:
  /// First to last index of ranges that neither overlap nor touch.
  using Ranges = std::map<std::uint64_t, std::uint64_t>;

  static void add_range(std::string_view range, Ranges& ranges);

  std::map<std::string, Ranges, std::greater<>> kinds_;
};

}  // namespace coretriage::logs
