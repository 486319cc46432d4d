#include "host/disassembly/getter.h"

#include <elf.h>

#include <array>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "host/disassembly/decoder.h"

namespace coretriage::host::disassembly {
namespace {

constexpr int kMaxGetterSteps = 200;
constexpr Address kWordSize = sizeof(Address);
/// No process has this address, so the imagined stack hides nothing.
constexpr Address kImaginedStack = 0x7000'0000'0000'0000;

/// Absent when it is not known.
using Word = std::optional<std::uint64_t>;

Word plus(Word word, std::int64_t constant) {
  return word ? Word(*word + static_cast<std::uint64_t>(constant)) : std::nullopt;
}

/// The registers, by Capstone's ids, and the stores of one imagined call.
struct GetterState {
  const io::AddressSpace& memory;
  Word pc;  ///< Of the next instruction. Absent once the function has returned, or has lost us.
  bool returned = false;
  std::map<unsigned, Word> registers;
  std::map<Word, Word> stored;
  std::vector<Word> callers;

  [[nodiscard]] Word load(Word address) const {
    if (!address) return std::nullopt;
    const auto found = stored.find(address);
    return found != stored.end() ? found->second : memory.word(*address);
  }

  void call(Word target) {
    callers.push_back(pc);
    pc = target;
  }

  void leave() {
    returned = callers.empty();
    pc = returned ? std::nullopt : callers.back();
    if (!returned) callers.pop_back();
  }
};

Word x86_place(const x86_op_mem& place, GetterState& state) {
  if (place.index != X86_REG_INVALID || place.segment != X86_REG_INVALID) return std::nullopt;
  return plus(place.base == X86_REG_RIP ? state.pc : state.registers[place.base], place.disp);
}

Word x86_value(const cs_x86_op& operand, GetterState& state) {
  if (operand.type == X86_OP_IMM) return operand.imm;
  if (operand.size != kWordSize) return std::nullopt;
  return operand.type == X86_OP_REG ? state.registers[operand.reg] : state.load(x86_place(operand.mem, state));
}

void x86_assign(const cs_x86_op& operand, Word value, GetterState& state) {
  if (operand.type == X86_OP_REG && operand.reg == X86_REG_EAX) {
    state.registers[X86_REG_RAX] = value;  // How code that is not position-independent names a literal.
  } else if (operand.size != kWordSize) {
    state.pc.reset();
  } else if (operand.type == X86_OP_REG) {
    state.registers[operand.reg] = value;
  } else {
    state.stored[x86_place(operand.mem, state)] = value;
  }
}

void follow_x86(const cs_insn& instruction, GetterState& state) {
  const cs_x86_op& first = instruction.detail->x86.operands[0];
  const cs_x86_op& second = instruction.detail->x86.operands[1];
  Word& sp = state.registers[X86_REG_RSP];
  const auto pop = [&] { return state.load(std::exchange(sp, plus(sp, kWordSize))); };
  switch (instruction.id) {
    case X86_INS_ENDBR64:
    case X86_INS_NOP:
      return;
    case X86_INS_MOV:
    case X86_INS_MOVABS:
      return x86_assign(first, x86_value(second, state), state);
    case X86_INS_LEA:
      return x86_assign(first, x86_place(second.mem, state), state);
    case X86_INS_ADD:
    case X86_INS_SUB: {
      if (second.type != X86_OP_IMM) break;
      const std::int64_t constant = instruction.id == X86_INS_ADD ? second.imm : -second.imm;
      return x86_assign(first, plus(x86_value(first, state), constant), state);
    }
    case X86_INS_PUSH:
      sp = plus(sp, -std::int64_t{kWordSize});
      state.stored[sp] = x86_value(first, state);
      return;
    case X86_INS_POP:
      return x86_assign(first, pop(), state);
    case X86_INS_LEAVE:
      sp = state.registers[X86_REG_RBP];
      state.registers[X86_REG_RBP] = pop();
      return;
    case X86_INS_CALL:
      return state.call(x86_value(first, state));
    case X86_INS_JMP:
      state.pc = x86_value(first, state);
      return;
    case X86_INS_RET:
      return state.leave();
    default:
      break;
  }
  state.pc.reset();
}

Word arm_value(const cs_arm64_op& operand, GetterState& state) {
  const unsigned shift = operand.shift.type == ARM64_SFT_INVALID ? 0 : operand.shift.value % 64;
  if (operand.type == ARM64_OP_IMM) return static_cast<std::uint64_t>(operand.imm) << shift;
  return operand.type == ARM64_OP_REG && shift == 0 ? state.registers[operand.reg] : std::nullopt;
}

/// ldr, str, ldp or stp: the registers, the place, and the constant of a post-indexed form.
void follow_arm_transfer(const cs_arm64& detail, bool loads, std::size_t count, GetterState& state) {
  const cs_arm64_op& place = detail.operands[count];
  if (place.type != ARM64_OP_MEM || place.mem.index != ARM64_REG_INVALID) return state.pc.reset();
  const Word start = plus(state.registers[place.mem.base], place.mem.disp);
  Word address = start;
  for (const cs_arm64_op& operand : std::span(detail.operands, count)) {
    if (loads) {
      state.registers[operand.reg] = state.load(address);
    } else {
      state.stored[address] = state.registers[operand.reg];
    }
    address = plus(address, kWordSize);
  }
  const bool post_indexed = detail.op_count > count + 1;
  if (detail.writeback)
    state.registers[place.mem.base] = plus(start, post_indexed ? detail.operands[count + 1].imm : 0);
}

void follow_arm(const cs_insn& instruction, GetterState& state) {
  const cs_arm64& detail = instruction.detail->arm64;
  const cs_arm64_op& first = detail.operands[0];
  if (first.type == ARM64_OP_REG && first.reg >= ARM64_REG_W0 && first.reg <= ARM64_REG_W30) return state.pc.reset();
  switch (instruction.id) {
    case ARM64_INS_HINT:  // Landing pads, and the signing of return addresses.
    case ARM64_INS_NOP:
      return;
    case ARM64_INS_MOV:
    case ARM64_INS_ADR:
    case ARM64_INS_ADRP:
      state.registers[first.reg] = arm_value(detail.operands[1], state);
      return;
    case ARM64_INS_ADD:
    case ARM64_INS_SUB: {
      if (detail.operands[2].type != ARM64_OP_IMM) break;
      const auto constant = static_cast<std::int64_t>(arm_value(detail.operands[2], state).value_or(0));
      state.registers[first.reg] =
          plus(arm_value(detail.operands[1], state), instruction.id == ARM64_INS_ADD ? constant : -constant);
      return;
    }
    case ARM64_INS_LDR:
    case ARM64_INS_LDUR:
      return follow_arm_transfer(detail, true, 1, state);
    case ARM64_INS_STR:
    case ARM64_INS_STUR:
      return follow_arm_transfer(detail, false, 1, state);
    case ARM64_INS_LDP:
    case ARM64_INS_STP:
      return follow_arm_transfer(detail, instruction.id == ARM64_INS_LDP, 2, state);
    case ARM64_INS_BL:
      return state.call(arm_value(first, state));
    case ARM64_INS_B:
    case ARM64_INS_BR:
      if (detail.cc != ARM64_CC_INVALID) break;
      state.pc = arm_value(first, state);
      return;
    case ARM64_INS_RET:
      return state.leave();
    default:
      break;
  }
  state.pc.reset();
}

}  // namespace

std::optional<Address> result_of_getter(const io::AddressSpace& memory, std::uint16_t machine, Address function,
                                        Address argument) {
  const bool x86 = machine == EM_X86_64;
  const auto pick = [&](unsigned on_x86, unsigned on_arm) { return x86 ? on_x86 : on_arm; };
  Capstone capstone(x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, x86 ? CS_MODE_64 : CS_MODE_ARM);
  GetterState state{memory, function};
  state.registers[pick(X86_REG_RDI, ARM64_REG_X0)] = argument;
  state.registers[pick(X86_REG_RSP, ARM64_REG_SP)] = kImaginedStack;
  std::array<std::byte, kLongestX86Instruction> code{};
  for (int step = 0; state.pc && step < kMaxGetterSteps; ++step) {
    const cs_insn* instruction = capstone.decode(std::span(code).first(memory.copy(*state.pc, code)), *state.pc);
    if (instruction == nullptr) break;
    *state.pc += instruction->size;
    (x86 ? follow_x86 : follow_arm)(*instruction, state);
  }
  return state.returned ? state.registers[pick(X86_REG_RAX, ARM64_REG_X0)] : std::nullopt;
}

}  // namespace coretriage::host::disassembly
