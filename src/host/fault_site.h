#pragma once

#include <optional>

#include "host/frame_cursor.h"

namespace coretriage::host {

/// The instruction at which a thread stopped, and what its registers say that it tried.
struct FaultSite {
  std::optional<Operation> operation;
  std::optional<Address> address;  ///< Of the access that is to blame.
  std::optional<Address> base_pointer;
  MemoryAccess access = MemoryAccess::unknown;
  int certain_signal = 0;  ///< Set if the instruction cannot have succeeded.
};

/// `signal` is 0 if it is not known. `fault_address` is the one that the signal carried, if it did.
[[nodiscard]] FaultSite inspect_fault_site(const Process& process, const FrameCursor& stopped, int signal,
                                           std::optional<Address> fault_address);

}  // namespace coretriage::host
