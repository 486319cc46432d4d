#pragma once

#include "host/backtrace.h"

namespace coretriage::host {

/// A stack runs out anywhere in a recursion, so its ends hold parts of a round, and an optimiser may have inlined
/// several rounds into one call. Leaves each member of the deepest cycle once, at the line of its recursive call.
void show_recursion_once(Backtrace& backtrace);

}  // namespace coretriage::host
