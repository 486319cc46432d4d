#pragma once

// Why a report may be wrong or incomplete.

#include <vector>

#include "coretriage/model/crash.h"
#include "render/document.h"

namespace coretriage::rendering {

/// Files of another build than the one that crashed. It goes first, since it can falsify all that follows.
[[nodiscard]] Section wrong_build_section(const Crash& crash, Extent extent);
/// The other warnings, the missing files, and what the evidence cannot tell.
void add_caveats(Article& article, const Crash& crash, Extent extent);
[[nodiscard]] Table module_table(const std::vector<Module>& modules);

}  // namespace coretriage::rendering
