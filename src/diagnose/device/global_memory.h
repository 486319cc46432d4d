#pragma once

// Accesses outside global memory, which have more causes, and more look-alikes, than any other fault.

#include <optional>

#include "diagnose/rule.h"

namespace coretriage::diagnose {

[[nodiscard]] std::optional<Match> gm_out_of_bounds(const Crash& crash);
[[nodiscard]] std::optional<Match> scalar_gm_out_of_bounds(const Crash& crash);
[[nodiscard]] std::optional<Match> index_out_of_range(const Crash& crash);
[[nodiscard]] std::optional<Match> atomic_overflow(const Crash& crash);

}  // namespace coretriage::diagnose
