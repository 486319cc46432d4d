#pragma once

#include "host/backtrace.h"
#include "host/first_signal.h"

namespace coretriage::host {

/// The thread that got the first signal.
struct StoppedThread {
  const ThreadState& state;
  const MachineStack& stack;
  const Backtrace& backtrace;
  const FirstSignal& signal;
  FrameCursor cursor;  ///< At the frame that the signal stopped.

  /// That frame and its callers.
  [[nodiscard]] std::span<const MachineFrame> calls() const { return std::span(stack.frames).subspan(signal.call); }
};

/// What the instruction tried, what lay at the address, and whether the stack ran out.
[[nodiscard]] FaultFacts read_fault_facts(const Process& process, const StoppedThread& thread);

}  // namespace coretriage::host
