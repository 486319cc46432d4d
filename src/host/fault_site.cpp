#include "host/fault_site.h"

#include <csignal>

namespace coretriage::host {
namespace {

/// A wide access that crosses into a bad page is reported at that page.
constexpr Address kWidestAccess = 64;

bool is_forbidden(const Process& process, const MemoryOperand& operand) {
  // aarch64 ignores the top byte of a data address.
  const Address address = process.architecture().machine == EM_AARCH64 ? *operand.address << 8 >> 8 : *operand.address;
  const MemoryState state = process.state_at(address);
  return state == MemoryState::read_only ? operand.write
                                         : state != MemoryState::writable && state != MemoryState::unknown;
}

const MemoryOperand* operand_to_blame(const Process& process, const Operation& operation, int signal,
                                      std::optional<Address> fault_address) {
  const auto found = std::ranges::find_if(operation.memory, [&](const MemoryOperand& operand) {
    if (!operand.address) return false;
    if (fault_address) return *fault_address - *operand.address < kWidestAccess;
    const bool file_may_be_short = signal == SIGBUS && range_at(process.notes().mappings, *operand.address) != nullptr;
    return is_forbidden(process, operand) || operand.misaligned || file_may_be_short;
  });
  return found == operation.memory.end() ? nullptr : &*found;
}

MemoryAccess access_of(const MemoryOperand& operand) {
  if (operand.write) return MemoryAccess::write;
  return operand.read ? MemoryAccess::read : MemoryAccess::unknown;
}

int signal_of(const Process& process, const Operation& operation) {
  const bool is_x86 = process.architecture().machine == EM_X86_64;
  if (operation.kind == Operation::Kind::trap) return operation.text.starts_with("brk") ? SIGTRAP : SIGILL;
  const std::int64_t divisor = operation.divisor.value_or(1);
  const bool division_fails = divisor == 0 || divisor == -1;
  return is_x86 && operation.kind == Operation::Kind::integer_division && division_fails ? SIGFPE : 0;
}

}  // namespace

FaultSite inspect_fault_site(const Process& process, const FrameCursor& stopped, int signal,
                             std::optional<Address> fault_address) {
  const Address pc = stopped.frame.pc;
  if (!process.is_code(pc)) return {.address = pc, .access = MemoryAccess::execute, .certain_signal = SIGSEGV};
  FaultSite site{process.disassembler().operation_at(pc, stopped.registers)};
  if (!site.operation) return site;
  const Operation& operation = *site.operation;
  site.certain_signal = signal_of(process, operation);
  if (const MemoryOperand* operand = operand_to_blame(process, operation, signal, fault_address)) {
    site.address = operand->address;
    site.base_pointer = operand->base_value;
    site.access = access_of(*operand);
    if (is_forbidden(process, *operand)) site.certain_signal = SIGSEGV;
    return site;
  }
  const bool pushes = !process.architecture().link_register &&
                      (operation.kind == Operation::Kind::call || operation.text.starts_with("push"));
  if (const Address slot = stopped.frame.sp - sizeof(Address);
      pushes && process.state_at(slot) != MemoryState::writable) {
    return {.operation = operation, .address = slot, .access = MemoryAccess::write, .certain_signal = SIGSEGV};
  }
  // On x86-64 a branch to a non-canonical address faults before it leaves.
  const bool returns = operation.kind == Operation::Kind::ret && !process.architecture().link_register;
  const std::optional<Address> target = returns ? process.word(stopped.frame.sp) : operation.target;
  if (!fault_address && target && process.state_at(*target) == MemoryState::non_canonical) {
    site.address = target;
    site.access = MemoryAccess::execute;
    site.certain_signal = SIGSEGV;
  }
  return site;
}

}  // namespace coretriage::host
