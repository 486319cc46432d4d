#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace coretriage {

using Address = std::uint64_t;

/// A value that stays exact whatever its type: a double cannot hold every 64-bit integer.
using Number = std::variant<std::int64_t, std::uint64_t, double>;

/// Named values in a meaningful order. An object in JSON.
template <class T>
using Named = std::vector<std::pair<std::string, T>>;

}  // namespace coretriage
