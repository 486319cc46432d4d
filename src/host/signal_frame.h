#pragma once

// The record that the kernel puts on the stack when it runs a signal handler.

#include <optional>

#include "host/process.h"

namespace coretriage::host {

/// The processor's exception, as far as the kernel recorded it.
struct SavedTrap {
  int signal = 0;  ///< The one that it causes, unless the page belongs to a file that ends too soon.
  bool has_address = false;
  MemoryAccess access = MemoryAccess::unknown;
};

struct SignalFrame {
  elf::Registers registers;
  Address pc = 0;
  Address fault_address = 0;          ///< Of the thread's last fault, which need not have caused this signal.
  std::uint64_t blocked_signals = 0;  ///< Before the handler ran.
  SignalInfo info;                    ///< Whatever was on the stack before, unless the handler has SA_SIGINFO.
  std::optional<SavedTrap> trap;
};

/// Whether the code at `pc` returns from a handler. Where that code is missing, the stack at `sp` has to show it.
[[nodiscard]] bool is_signal_trampoline(const Process& process, Address pc, Address sp);

/// `sp` is the stack pointer at the trampoline. Nothing if the stack is missing.
[[nodiscard]] std::optional<SignalFrame> read_signal_frame(const Process& process, Address sp);

}  // namespace coretriage::host
