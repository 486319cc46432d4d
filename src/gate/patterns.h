#pragma once

// The patterns of --fail-on, other than `any` and `new`.

#include <optional>
#include <string>

#include "coretriage/model/crash.h"

namespace coretriage::gate {

[[nodiscard]] bool matches_pattern(const std::string& pattern, const Crash& crash);

/// A warning, if the pattern is no glob and names nothing that a crash can have.
[[nodiscard]] std::optional<std::string> doubt_about_pattern(const std::string& pattern);

}  // namespace coretriage::gate
