#pragma once

#include <string_view>
#include <vector>

#include "host/frame_cursor.h"

namespace coretriage::host {

/// The calls that led from `caller` to `callee` by jumps and so left no frame, as the addresses that they would have
/// returned to, innermost first. Empty unless the debug information leaves no doubt.
[[nodiscard]] std::vector<Address> find_tail_calls(const Process& process, const MachineFrame& callee,
                                                   std::string_view callee_name, const MachineFrame& caller);

/// The same for a thread that stopped outside all code, right after `caller` had called a good function: the end of
/// the one jump in that function which the registers send there.
[[nodiscard]] std::optional<Address> find_wild_jump(const Process& process, const FrameCursor& stopped,
                                                    const MachineFrame& caller);

}  // namespace coretriage::host
