#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "session.h"

namespace coretriage::cli::shell {

/// Runs one line. A blank line or a `#` comment does nothing. Throws `Error`.
void execute(Session& session, std::string_view line);

/// The words that can finish the last, perhaps empty, word of `line`, sorted.
[[nodiscard]] std::vector<std::string> completions(const Session& session, std::string_view line);

}  // namespace coretriage::cli::shell
