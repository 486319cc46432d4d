#include "host/signal_frame.h"

#include <array>
#include <csignal>

namespace coretriage::host {
namespace {

constexpr std::uint64_t kX86SavedFlags = 176;
constexpr std::uint64_t kX86SavedSelectors = 184;
constexpr std::uint64_t kX86SavedErrorCode = 192;
constexpr std::uint64_t kX86SavedTrapNumber = 200;
constexpr std::uint64_t kArmSavedRecords = 592;

bool looks_like_x86_signal_frame(const Process& process, Address sp) {
  constexpr std::uint64_t kUserCodeSelector = 0x33;
  constexpr std::uint64_t kContextFlags = 7;
  return process.read<std::uint16_t>(sp + kX86SavedSelectors) == kUserCodeSelector &&
         process.word(sp).value_or(~0ULL) <= kContextFlags && process.word(sp + sizeof(Address)) == 0;
}

/// The first of the records that follow the general registers is always the vector unit's.
bool looks_like_arm_signal_frame(const Process& process, Address sp) {
  constexpr std::uint64_t kVectorRecordHeader = 0x210'46508001;
  return process.word(sp + kArmSavedRecords) == kVectorRecordHeader;
}

/// The trap number stays until the next exception. Only the resume flag says that this signal came from one.
std::optional<SavedTrap> read_x86_trap(const Process& process, Address sp) {
  constexpr std::uint64_t kResumeFlag = 1 << 16;
  constexpr std::uint64_t kWriteError = 2;
  constexpr std::uint64_t kFetchError = 16;
  if ((process.word(sp + kX86SavedFlags).value_or(0) & kResumeFlag) == 0) return std::nullopt;
  const std::uint64_t error = process.word(sp + kX86SavedErrorCode).value_or(0);
  switch (process.word(sp + kX86SavedTrapNumber).value_or(0)) {
    case 6:
      return SavedTrap{SIGILL};
    case 12:
      return SavedTrap{SIGBUS};
    case 13:
      return SavedTrap{SIGSEGV};
    case 14:
      if ((error & kFetchError) != 0) return SavedTrap{SIGSEGV, true, MemoryAccess::execute};
      return SavedTrap{SIGSEGV, true, (error & kWriteError) != 0 ? MemoryAccess::write : MemoryAccess::read};
    default:
      return std::nullopt;
  }
}

}  // namespace

bool is_signal_trampoline(const Process& process, Address pc, Address sp) {
  const Architecture& architecture = process.architecture();
  if (!process.view(pc, 1).empty()) return process.holds_bytes(pc, architecture.signal_frame.trampoline_code);
  return architecture.machine == EM_X86_64 ? looks_like_x86_signal_frame(process, sp)
                                           : looks_like_arm_signal_frame(process, sp);
}

std::optional<SignalFrame> read_signal_frame(const Process& process, Address sp) {
  const SignalFrameLayout& layout = process.architecture().signal_frame;
  const std::optional<Address> pc = process.word(sp + layout.pc);
  const auto info = process.read<std::array<std::byte, 24>>(sp + layout.signal_info);
  if (!pc || !info) return std::nullopt;
  SignalFrame frame{.pc = *pc,
                    .fault_address = process.word(sp + layout.fault_address).value_or(0),
                    .blocked_signals = process.word(sp + layout.blocked_signals).value_or(0),
                    .info = parse_signal_info(*info)};
  for (std::size_t index = 0; index < layout.register_order.size(); ++index) {
    frame.registers.set(layout.register_order[index], process.word(sp + layout.registers + index * sizeof(Address)));
  }
  if (process.architecture().machine == EM_X86_64) frame.trap = read_x86_trap(process, sp);
  return frame;
}

}  // namespace coretriage::host
