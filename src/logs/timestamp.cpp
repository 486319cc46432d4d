#include "logs/timestamp.h"

#include <chrono>

#include "logs/cursor.h"

namespace coretriage::logs {

std::string find_time(std::string_view text) {
  constexpr std::string_view kShape = "9999-99-99-99:99:99";
  constexpr std::size_t kFirstColon = kShape.find(':');
  for (std::size_t colon = text.find(':', kFirstColon); colon != std::string_view::npos;
       colon = text.find(':', colon + 1)) {
    TextCursor cursor{text.substr(colon - kFirstColon)};
    if (!cursor.skip_shape(kShape)) continue;
    std::string time(text.substr(colon - kFirstColon, kShape.size() + (cursor.skip_shape(".999") ? 4 : 0)));
    time[kShape.rfind('-')] = 'T';
    return time;
  }
  return {};
}

std::optional<std::int64_t> seconds_of(std::string_view time) {
  if (!TextCursor{time}.skip_shape("9999-99-99T99:99:99")) return std::nullopt;
  const auto two_digits = [&](std::size_t at) { return (time[at] - '0') * 10 + time[at + 1] - '0'; };
  const auto date = std::chrono::year(two_digits(0) * 100 + two_digits(2)) / two_digits(5) / two_digits(8);
  if (!date.ok()) return std::nullopt;
  const std::int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  return ((days * 24 + two_digits(11)) * 60 + two_digits(14)) * 60 + two_digits(17);
}

}  // namespace coretriage::logs
