#include "host/tail_calls.h"

#include <functional>

#include "model/names.h"

namespace coretriage::host {
namespace {

constexpr std::uint64_t kMaxSearchedFunctionBytes = 4096;

/// Every name by which another binary may have called the function at `address`.
std::vector<std::string> names_of_function(symbols::Binary& binary, Address address, std::string_view shown_name) {
  std::vector<std::string> names{std::string(libc_name(shown_name))};
  const std::optional<symbols::Symbol> function = binary.function_at(address);
  if (!function) return names;
  for (const symbols::Symbol& alias : binary.symbols()) {
    if (alias.address == function->address) names.push_back(alias.name.substr(0, alias.name.find('@')));
  }
  return names;
}

std::optional<Address> entry_of(symbols::Binary& binary, const std::string& name) {
  const std::optional<symbols::Symbol> symbol = binary.find_symbol(name);
  return symbol && symbol->type == STT_FUNC ? std::optional(symbol->address) : std::nullopt;
}

std::vector<Address> with_bias(std::vector<Address> addresses, const LoadedModule& module) {
  for (Address& address : addresses) address += *module.bias;
  return addresses;
}

/// The end of the jump to a wanted address in the function at `entry`, if there is exactly one.
std::optional<Address> only_jump(const Process& process, Address entry, const elf::Registers& registers,
                                 const std::function<bool(Address)>& is_wanted) {
  const std::optional<symbols::Symbol> function = process.function_at(entry);
  if (!function || function->size > kMaxSearchedFunctionBytes) return std::nullopt;
  const Disassembler disassembler = process.disassembler();
  std::vector<Address> jumps;
  for (const Instruction& instruction : disassembler.around(function->address, function->address, function->size)) {
    if (instruction.address - function->address >= function->size) continue;
    const std::optional<Operation> operation = disassembler.operation_at(instruction.address, registers);
    if (operation && operation->kind == Operation::Kind::jump && operation->target && is_wanted(*operation->target)) {
      const auto digits = std::ranges::count_if(instruction.bytes, [](char c) { return c != ' '; });
      jumps.push_back(instruction.address + static_cast<Address>(digits) / 2);
    }
  }
  return jumps.size() == 1 ? std::optional(jumps.front()) : std::nullopt;
}

/// From the function at `entry` of one module to a callee in another.
std::vector<Address> tail_calls_out_of(const Process& process, const LoadedModule& module, Address entry,
                                       const std::vector<std::string>& callee_names) {
  std::vector<Address> calls = with_bias(module.binary->tail_calls(entry, callee_names), module);
  if (!calls.empty()) return calls;
  // clang 14 describes no call of a built-in such as free or memcpy. The code may show just one way out, though.
  const std::optional<Address> jump = only_jump(process, entry + *module.bias, {}, [&](Address target) {
    return process.section_at(target).starts_with(".plt");
  });
  if (jump) calls.push_back(*jump);
  return calls;
}

}  // namespace

std::vector<Address> find_tail_calls(const Process& process, const MachineFrame& callee, std::string_view callee_name,
                                     const MachineFrame& caller) {
  const LoadedModule* from = process.modules().open_at(caller.site());
  const LoadedModule* to = process.modules().open_at(callee.site());
  if (from == nullptr || to == nullptr || !from->binary || !to->binary) return {};
  const std::optional<symbols::CallTarget> target = from->binary->call_target(caller.pc - *from->bias);
  if (!target || (!target->entry && libc_name(function_name(target->symbol)) == libc_name(callee_name))) return {};

  const Address callee_address = callee.site() - *to->bias;
  if (const std::optional<Address> entry = target->entry ? target->entry : entry_of(*from->binary, target->symbol)) {
    if (from == to) return with_bias(from->binary->tail_calls(*entry, callee_address), *from);
    return tail_calls_out_of(process, *from, *entry, names_of_function(*to->binary, callee_address, callee_name));
  }
  const std::optional<Address> entry = from == to ? std::nullopt : entry_of(*to->binary, target->symbol);
  return entry ? with_bias(to->binary->tail_calls(*entry, callee_address), *to) : std::vector<Address>{};
}

std::optional<Address> find_wild_jump(const Process& process, const FrameCursor& stopped, const MachineFrame& caller) {
  elf::Registers at_call = stopped.registers;
  at_call.keep_only(process.architecture().convention.preserved);
  const std::optional<Operation> call = process.disassembler().call_before(caller.pc, at_call);
  if (!call || !call->target) return std::nullopt;
  return only_jump(process, *call->target, stopped.registers,
                   [&](Address target) { return target == stopped.frame.pc; });
}

}  // namespace coretriage::host
