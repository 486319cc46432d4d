#pragma once

#include <string>
#include <vector>

namespace coretriage {

/// What a device log says besides its core lines.
struct LogFacts {
  std::vector<std::string> quotes;

  bool operator==(const LogFacts&) const = default;
};

}  // namespace coretriage
