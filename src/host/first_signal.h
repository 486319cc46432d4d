#pragma once

// A crash handler that aborts or raises the signal again leaves a core about itself. This looks underneath.

#include <optional>
#include <string>

#include "host/unwinder.h"

namespace coretriage::host {

struct Sender {
  std::int64_t pid = 0;
  std::optional<std::int64_t> uid;
};

struct FirstSignal {
  int number = 0;  ///< 0: the process was running when the core was taken.
  std::optional<int> code;
  std::optional<Address> address;
  MemoryAccess access = MemoryAccess::unknown;
  std::optional<Sender> sender;  ///< Absent if an instruction caused it, or if nothing says.
  std::size_t call = 0;          ///< The machine frame that it stopped. Those before it are a handler's.
};

[[nodiscard]] FirstSignal find_first_signal(const Process& process, Unwinder& unwinder, const ThreadState& thread,
                                            const MachineStack& stack);

/// Whether an instruction can cause this signal.
[[nodiscard]] bool comes_from_instructions(int number);
/// The signal that ended the process, or 0 if a debugger only stopped it to take the core.
[[nodiscard]] int final_signal(const ThreadState& thread);
/// "SEGV_MAPERR". Empty for a code without a name.
[[nodiscard]] std::string signal_code_name(int number, int code);

}  // namespace coretriage::host
