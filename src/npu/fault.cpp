#include "npu/fault.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <string>
#include <utility>
#include <vector>

#include "model/text.h"
#include "npu/error_bits.h"
#include "npu/error_info.h"
#include "npu/pc_rules.h"

namespace coretriage::npu {
namespace {

struct SetBit {
  const RegisterName* holder;
  unsigned position;
  std::optional<ErrorBit> named;

  [[nodiscard]] std::string place() const { return fmt::format("{}[{}]", holder->name, position); }
  [[nodiscard]] bool triggers(const PcRule& rule) const {
    return holder->address == rule.error_address && (rule.error_mask >> position & 1) != 0;
  }
};

std::vector<SetBit> find_set_bits(const Chip& chip, const RegisterValues& registers) {
  std::vector<SetBit> bits;
  for (const RegisterName& name : register_names(chip)) {
    if (name.group != "error") continue;
    auto rest = static_cast<std::uint32_t>(register_value(registers, name.address).value_or(0));
    for (; rest != 0; rest &= rest - 1) {
      const auto position = static_cast<unsigned>(std::countr_zero(rest));
      bits.push_back({&name, position, error_bit_at(chip, name.address, position)});
    }
  }
  return bits;
}

/// The lowest bit of the first matching rule, or without a rule the one with the lowest index.
ErrorBit* find_deciding_bit(std::vector<SetBit>& bits, const PcRule* rule) {
  ErrorBit* deciding = nullptr;
  for (SetBit& bit : bits) {
    if (!bit.named || (rule != nullptr && !bit.triggers(*rule))) continue;
    if (deciding == nullptr || bit.named->index < deciding->index) deciding = &*bit.named;
  }
  if (deciding != nullptr || rule == nullptr) return deciding;
  const auto unnamed = std::ranges::find_if(bits, [&](const SetBit& bit) { return bit.triggers(*rule); });
  if (unnamed == bits.end()) return nullptr;
  return &unnamed->named.emplace(
      ErrorBit{.name = unnamed->place(), .unit = std::string(rule->unit), .meaning = "This bit has no public name"});
}

void list_error_bits(std::vector<SetBit>& bits, Unit& core) {
  std::vector<std::string> unnamed;
  for (SetBit& bit : bits) {
    if (bit.named) {
      core.core.error_bits.push_back(std::move(*bit.named));
    } else {
      unnamed.push_back(bit.place());
    }
  }
  if (!unnamed.empty()) core.notes.push_back("error bits without a public name are set: " + join(unnamed, ", "));
}

void correct_pcs(const Chip& chip, const RegisterValues& registers, const std::vector<const PcRule*>& rules,
                 Address raw_pc, Unit& core) {
  for (const PcRule* rule : rules) {
    const std::optional<Address> pc =
        chip.estimates_pc ? estimate_pc(*rule, registers, raw_pc, core.pc_start.value_or(0) & kCodeAddressMask)
                          : correct_pc(*rule, registers, raw_pc);
    if (pc) core.unit_pcs.emplace_back(rule->unit, *pc);
    if (pc && rule == rules.front()) {
      core.pc = pc;
      core.core.pc_basis = chip.estimates_pc ? PcBasis::estimated : PcBasis::corrected;
    }
  }
}

/// Says how far the pc of a failed core can be believed, where that is less than usual.
void note_pc_doubts(bool has_rule, const std::string& unit, Unit& core) {
  if (core.core.pc_basis == PcBasis::estimated) {
    core.notes.emplace_back("the pc is an estimate: this chip records only 8 bits of the faulting address");
  } else if (core.core.pc_basis == PcBasis::raw) {
    core.notes.push_back(fmt::format(
        "the pc is uncorrected and may lie some instructions past the fault: {}",
        has_rule ? fmt::format("the {} error information is missing", unit) : "this error records no address"));
  }
}

}  // namespace

void decode_fault(const Chip& chip, const RegisterValues& registers, Unit& core) {
  const std::vector<const PcRule*> rules = matching_pc_rules(chip, registers);
  const PcRule* rule = rules.empty() ? nullptr : rules.front();
  std::vector<SetBit> bits = find_set_bits(chip, registers);
  std::string unit;
  if (ErrorBit* deciding = find_deciding_bit(bits, rule)) {
    deciding->deciding = true;
    unit = rule != nullptr ? rule->unit : deciding->unit;
  }
  core.stop_reason = unit.empty() ? std::string(kUnknownReason) : unit + "_ERROR";
  list_error_bits(bits, core);
  for (InfoField& info : decode_error_info(chip, registers, core.core.error_bits)) {
    if (!info.part_of_pc) core.core.error_info.push_back(std::move(info.field));
  }

  core.pc = core.raw_pc;
  if (!core.raw_pc || unit.empty()) return;
  correct_pcs(chip, registers, rules, *core.raw_pc, core);
  note_pc_doubts(rule != nullptr, unit, core);
}

}  // namespace coretriage::npu
