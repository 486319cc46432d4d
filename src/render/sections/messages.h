#pragma once

// What the program and the runtime said, and what the job's other ranks did.

#include "coretriage/model/crash.h"
#include "render/document.h"

namespace coretriage::rendering {

/// Leaves out what the cause has quoted.
void add_messages(Article& article, const Crash& crash, Extent extent);
[[nodiscard]] Section ranks_section(const Crash& crash, Extent extent);

}  // namespace coretriage::rendering
