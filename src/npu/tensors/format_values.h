#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/bytes.h"

namespace coretriage::npu {

/// One text for each whole element. `as` is "hex" or an element type. Throws `Error` for any other.
[[nodiscard]] std::vector<std::string> format_values(io::Bytes bytes, std::string_view as);

}  // namespace coretriage::npu
