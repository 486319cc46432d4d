#pragma once

// The values of options that have a syntax of their own. Each function throws `Error` with the expected form.

#include <string>
#include <utility>

#include "coretriage/options.h"

namespace coretriage::cli {

/// Hex after "0x", or decimal.
[[nodiscard]] Address parse_address(const std::string& text);
[[nodiscard]] MemoryRequest parse_memory_request(const std::string& text);
[[nodiscard]] DtypeChoice parse_dtype_choice(const std::string& text);
[[nodiscard]] std::pair<std::string, std::string> parse_source_mapping(const std::string& text);
[[nodiscard]] std::string default_cache_directory();

}  // namespace coretriage::cli
