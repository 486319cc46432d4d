#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace coretriage::logs {

/// The first of CANN's time stamps in `text`, "2026-03-06-01:25:45.343.120", as `Crash::time` spells it. Or empty.
[[nodiscard]] std::string find_time(std::string_view text);

/// A `Crash::time` as seconds on its own clock, fit for differences only.
[[nodiscard]] std::optional<std::int64_t> seconds_of(std::string_view time);

}  // namespace coretriage::logs
