#pragma once

// One bug, one signature. People keep the ids in baselines, so any change to what a crash yields here, or in the files
// that this one uses, needs a new `kRecipeVersion`. docs/ci.md states the recipe.

#include <string>
#include <string_view>
#include <vector>

#include "coretriage/model/crash.h"

namespace coretriage::gate {

inline constexpr int kRecipeVersion = 1;
inline constexpr std::size_t kSignatureIdDigits = 12;

/// Needs the frames' origins. Ignores the findings and where the user moved the focus.
[[nodiscard]] Signature signature_of(const Crash& crash);

/// `crash.signature`, then those of the other bugs that the crash holds: a sanitizer log may have many.
[[nodiscard]] std::vector<Signature> signatures_within(const Crash& crash);

/// The id that goes with a signature's text.
[[nodiscard]] std::string signature_id(std::string_view text);
[[nodiscard]] bool looks_like_signature_id(std::string_view text);

}  // namespace coretriage::gate
