#include "host/first_signal.h"

#include <array>
#include <bit>
#include <csignal>

#include "host/fault_site.h"
#include "host/signal_frame.h"
#include "model/text.h"

namespace coretriage::host {
namespace {

constexpr int kLastSignal = 64;
constexpr std::size_t kMaxExaminedSignalFrames = 64;

bool is_crash_signal(int number) { return comes_from_instructions(number) || number == SIGABRT || number == SIGSYS; }

FirstSignal signal_from(const SignalInfo& info) {
  FirstSignal signal{info.number, info.code};
  if (info.code == SI_USER || info.code == SI_TKILL || info.code == SI_QUEUE) {
    signal.sender = Sender{static_cast<std::int32_t>(info.detail), static_cast<std::uint32_t>(info.detail >> 32)};
  } else if ((info.number == SIGSEGV || info.number == SIGBUS) && info.code > 0 && info.code != SI_KERNEL) {
    signal.address = info.detail;
  }
  return signal;
}

/// Without SA_SIGINFO the kernel leaves the place as it was, so the content has to agree with all else.
bool has_signal_info(const SignalFrame& frame) {
  constexpr int kLargestCode = 15;
  constexpr std::uint32_t kLargestPid = 1 << 22;
  const SignalInfo& info = frame.info;
  if (info.number < 1 || info.number > kLastSignal || info.error != 0) return false;
  if (info.code == SI_KERNEL) return info.detail == 0;
  if (info.code > 0) {
    return info.code <= kLargestCode &&
           (info.detail == frame.pc || (info.detail == frame.fault_address && comes_from_instructions(info.number)));
  }
  return !frame.trap && info.code >= SI_TKILL && static_cast<std::uint32_t>(info.detail) <= kLargestPid &&
         (info.code != SI_USER || info.detail != 0);
}

FirstSignal signal_from(const Process& process, const SavedTrap& trap, Address address) {
  FirstSignal signal{.number = trap.signal, .access = trap.access};
  if (!trap.has_address) return signal;
  signal.address = address;
  const MemoryState state = process.state_at(address);
  const bool permitted =
      trap.access != MemoryAccess::execute &&
      (state == MemoryState::writable || (state == MemoryState::read_only && trap.access == MemoryAccess::read));
  if (permitted && range_at(process.notes().mappings, address) != nullptr) signal.number = SIGBUS;
  return signal;
}

/// The signal whose handler runs above this frame, by the best evidence that there is. Its number is 0 if there is
/// none.
FirstSignal handled_signal(const Process& process, const ThreadState& thread, const SignalFrame& frame,
                           const MachineFrame& stopped) {
  if (has_signal_info(frame)) {
    FirstSignal signal = signal_from(frame.info);
    if (frame.trap) signal.access = frame.trap->access;
    return signal;
  }
  if (frame.trap) return signal_from(process, *frame.trap, frame.fault_address);
  const FaultSite site = inspect_fault_site(process, {stopped, frame.registers}, 0, std::nullopt);
  if (site.certain_signal != 0) return {.number = site.certain_signal, .address = site.address};
  // raise() is tgkill(pid, tid, signal), and the signal arrives as that returns.
  const Architecture& architecture = process.architecture();
  const std::uint64_t raised = frame.registers.get(architecture.third_argument).value_or(0);
  if (frame.registers.get(architecture.second_argument) == static_cast<std::uint64_t>(thread.tid) &&
      raised <= kLastSignal) {
    return {.number = static_cast<int>(raised), .sender = Sender{process.notes().pid.value_or(thread.tid)}};
  }
  // A signal is blocked while its handler runs.
  const std::uint64_t newly_blocked = thread.blocked_signals & ~frame.blocked_signals;
  return {.number = std::has_single_bit(newly_blocked) ? std::countr_zero(newly_blocked) + 1 : 0};
}

FirstSignal recorded_signal(const ThreadState& thread) {
  const int number = final_signal(thread);
  return number != 0 && thread.signal_info && thread.signal_info->number == number ? signal_from(*thread.signal_info)
                                                                                   : FirstSignal{number};
}

/// A handler that raises its own, blocked signal and returns dies with the registers of the fault, but with the
/// signal information of the raise.
FirstSignal undo_reraise(const Process& process, const FrameCursor& top, const FirstSignal& recorded) {
  const std::string_view syscall = process.architecture().syscall_code;
  if (process.holds_bytes(top.frame.pc - syscall.size(), syscall)) return recorded;
  const FaultSite site = inspect_fault_site(process, top, recorded.number, std::nullopt);
  // It may also have come from another thread, unless the instruction is one that fails.
  if (site.certain_signal == 0 && !site.address) return recorded;
  return {.number = recorded.number, .address = site.address};
}

}  // namespace

FirstSignal find_first_signal(const Process& process, Unwinder& unwinder, const ThreadState& thread,
                              const MachineStack& stack) {
  const FirstSignal recorded = recorded_signal(thread);
  const bool self_sent = recorded.sender && recorded.sender->pid == process.notes().pid;
  std::size_t examined = 0;
  for (std::size_t call = stack.frames.size() - 1; call > 0 && examined < kMaxExaminedSignalFrames; --call) {
    if (!stack.frames[call - 1].signal_trampoline) continue;
    ++examined;
    const std::optional<SignalFrame> frame = read_signal_frame(process, stack.frames[call - 1].sp);
    FirstSignal handled = frame ? handled_signal(process, thread, *frame, stack.frames[call]) : FirstSignal{};
    // A fault in the handler of an ordinary signal, such as a timer's, is that handler's own.
    if (is_crash_signal(handled.number) || (self_sent && handled.number == recorded.number)) {
      handled.call = call;
      return handled;
    }
  }
  if (!self_sent || !comes_from_instructions(recorded.number)) return recorded;
  return undo_reraise(process, unwinder.state_of(thread, 0).cursor, recorded);
}

bool comes_from_instructions(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL || number == SIGTRAP;
}

int final_signal(const ThreadState& thread) {
  const int number = thread.signal;
  return is_crash_signal(number) || number == SIGQUIT || number == SIGXCPU || number == SIGXFSZ ? number : 0;
}

std::string signal_code_name(int number, int code) {
  if (code == SI_USER) return "SI_USER";
  if (code == SI_QUEUE) return "SI_QUEUE";
  if (code == SI_TKILL) return "SI_TKILL";
  if (code == SI_KERNEL) return "SI_KERNEL";
  // From code 1 on.
  static constexpr auto kCodes = std::to_array<std::pair<int, std::string_view>>({
      {SIGILL, "ILL_ILLOPC ILL_ILLOPN ILL_ILLADR ILL_ILLTRP ILL_PRVOPC ILL_PRVREG ILL_COPROC ILL_BADSTK"},
      {SIGFPE, "FPE_INTDIV FPE_INTOVF FPE_FLTDIV FPE_FLTOVF FPE_FLTUND FPE_FLTRES FPE_FLTINV FPE_FLTSUB"},
      {SIGSEGV, "SEGV_MAPERR SEGV_ACCERR SEGV_BNDERR SEGV_PKUERR"},
      {SIGBUS, "BUS_ADRALN BUS_ADRERR BUS_OBJERR BUS_MCEERR_AR BUS_MCEERR_AO"},
      {SIGTRAP, "TRAP_BRKPT TRAP_TRACE TRAP_BRANCH TRAP_HWBKPT"},
      {SIGSYS, "SYS_SECCOMP"},
  });
  const auto* row = std::ranges::find(kCodes, number, &decltype(kCodes)::value_type::first);
  const std::vector<std::string_view> names =
      row == kCodes.end() ? std::vector<std::string_view>{} : split(row->second, ' ');
  return code >= 1 && code <= std::ssize(names) ? std::string(names[code - 1]) : "";
}

}  // namespace coretriage::host
