#pragma once

#include "coretriage/model/crash.h"

namespace coretriage {

/// A deadlock outranks whatever was done to get its core, but not a failure of another thread.
[[nodiscard]] inline bool deadlock_is_the_cause(const Crash& crash) {
  const HostFacts& host = crash.host;
  const bool faulted = crash.fault_address || host.fault.computed_address || host.fault.divisor ||
                       host.fault.instruction_kind == InstructionKind::trap;
  return !host.deadlock.empty() && !faulted && host.abort_message.empty() && host.exception_type.empty();
}

}  // namespace coretriage
