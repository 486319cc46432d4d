#pragma once

#include <string_view>

namespace coretriage {

[[nodiscard]] std::string_view version();

}  // namespace coretriage
