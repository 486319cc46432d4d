#pragma once

#include "coretriage/model/crash.h"
#include "render/document.h"

namespace coretriage::rendering {

/// "add.core: MTE_ERROR on aiv42 in kernel add (Ascend 910B, device 0)"
[[nodiscard]] Line headline_of(const Crash& crash);
/// When and in which task it happened, and the other files that tell of it. May be empty.
[[nodiscard]] Line circumstances_of(const Crash& crash, Extent extent);

}  // namespace coretriage::rendering
