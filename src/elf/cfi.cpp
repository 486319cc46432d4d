#include "elf/cfi.h"

#include <dwarf.h>

#include <array>
#include <cstdlib>
#include <memory>

namespace coretriage::elf {
namespace {

bool read_cfa_rule(Dwarf_Frame* frame, UnwindRule& rule) {
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0) return false;
  if (count == 1 && operations->atom == DW_OP_bregx) {
    rule.cfa_register = static_cast<unsigned>(operations->number);
    rule.cfa_offset = operations->number2;
  } else {
    rule.cfa_expression.assign(operations, operations + count);
  }
  return true;
}

void read_register_rule(Dwarf_Frame* frame, unsigned number, UnwindRule& rule) {
  std::array<Dwarf_Op, 3> storage{};
  Dwarf_Op* first = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_register(frame, static_cast<int>(number), storage.data(), &first, &count) != 0) return;
  const std::span<const Dwarf_Op> operations(first, count);
  if (operations.empty()) {
    // libdw tells "undefined" from "same value" by the pointer alone.
    if (number == rule.return_column) rule.return_address_undefined = first != nullptr;
  } else if (operations[0].atom == DW_OP_call_frame_cfa && count == 1) {
    rule.saved.push_back({number, 0, {}});
  } else if (operations[0].atom == DW_OP_call_frame_cfa && count == 2 && operations[1].atom == DW_OP_plus_uconst) {
    rule.saved.push_back({number, operations[1].number, {}});
  } else {
    rule.saved.push_back({number, 0, {operations.begin(), operations.end()}});
  }
}

std::optional<std::uint64_t> find_cfa(const UnwindRule& rule, const ExpressionContext& context) {
  if (rule.cfa_expression.empty()) {
    const std::optional<std::uint64_t> base = context.registers.get(rule.cfa_register);
    return base ? std::optional(*base + rule.cfa_offset) : std::nullopt;
  }
  const std::optional<Place> place = evaluate(rule.cfa_expression, context);
  return place ? std::optional(place->number) : std::nullopt;
}

std::optional<std::uint64_t> restore(const SavedRegister& saved, const ExpressionContext& context) {
  if (saved.expression.empty()) return context.memory.word(*context.cfa + saved.cfa_offset);
  const std::optional<Place> place = evaluate(saved.expression, context);
  if (!place) return std::nullopt;
  return place->kind == Place::Kind::memory ? context.memory.word(place->number) : place->number;
}

}  // namespace

std::optional<UnwindRule> find_unwind_rule(Dwarf_CFI* cfi, std::uint64_t address, const CallingConvention& convention) {
  Dwarf_Frame* frame = nullptr;
  if (cfi == nullptr || dwarf_cfi_addrframe(cfi, address, &frame) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);
  UnwindRule rule;
  const int return_column = dwarf_frame_info(frame, nullptr, nullptr, &rule.signal_frame);
  if (return_column < 0 || !read_cfa_rule(frame, rule)) return std::nullopt;
  rule.return_column = static_cast<unsigned>(return_column);
  for (unsigned number = 0; number < convention.register_count; ++number) read_register_rule(frame, number, rule);
  // libdw's x86-64 defaults spell out that the caller's stack pointer is the CFA, which every step assumes anyway.
  std::erase_if(rule.saved, [&](const SavedRegister& saved) {
    return saved.number == convention.stack_pointer && saved.expression.size() == 2 &&
           saved.expression[0].atom == DW_OP_call_frame_cfa && saved.expression[1].atom == DW_OP_stack_value;
  });
  return rule;
}

std::optional<UnwindStep> unwind_step(const UnwindRule& rule, const Registers& registers,
                                      const io::AddressSpace& memory, const CallingConvention& convention) {
  ExpressionContext context{registers, memory};
  context.cfa = find_cfa(rule, context);
  if (!context.cfa) return std::nullopt;
  UnwindStep step{*context.cfa, registers, registers.get(rule.return_column)};
  step.caller.keep_only(convention.preserved);
  step.caller.set(convention.stack_pointer, step.cfa);
  for (const SavedRegister& saved : rule.saved) {
    const std::optional<std::uint64_t> value = restore(saved, context);
    if (saved.number == rule.return_column) {
      step.return_address = value;
    } else {
      step.caller.set(saved.number, value);
    }
  }
  return step;
}

}  // namespace coretriage::elf
