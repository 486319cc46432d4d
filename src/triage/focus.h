#pragma once

// What --thread, --core and --frame choose, and the detail that is asked for there.

#include <string>

#include "coretriage/dump.h"
#include "triage/workspace.h"

namespace coretriage::pipeline {

/// Reads instructions, registers, locals and memory at the chosen place. `dump` is null for evidence that has none.
/// What cannot be had becomes a warning.
void read_detail(Crash& crash, Dump* dump, const DetailOptions& options);

/// Moves the focus and selects the frame. It comes after diagnosis: looking elsewhere changes no finding or signature.
/// Returns why the crash has no such place, or an empty string.
[[nodiscard]] std::string move_focus(Crash& crash, Workspace& workspace);

}  // namespace coretriage::pipeline
