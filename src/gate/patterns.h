#pragma once

// The patterns of --fail-on, other than `any` and `new`.

#include <optional>
#include <string>
#include <string_view>

#include "coretriage/model/crash.h"

namespace coretriage::gate {

/// By its id, its fault, its whole text or a glob on that.
[[nodiscard]] bool matches_signature(const std::string& pattern, const Signature& signature);
/// By a finding id, a stop reason or an error bit.
[[nodiscard]] bool matches_fault(const std::string& pattern, const Crash& crash);

/// What the crash has lost, if the pattern might have matched with it.
[[nodiscard]] std::optional<std::string_view> why_undecidable(const std::string& pattern, const Crash& crash);

/// A warning, if the pattern is no glob and names nothing that a crash can have.
[[nodiscard]] std::optional<std::string> doubt_about_pattern(const std::string& pattern);

}  // namespace coretriage::gate
