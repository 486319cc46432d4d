#include "npu/core/pc_hints.h"

#include <fmt/core.h>

#include <string>
#include <vector>

#include "model/text.h"
#include "npu/kernel/locate.h"
#include "npu/pc_rules.h"
#include "symbols/ownership.h"

namespace coretriage::npu {
namespace {

/// "0x12c0412002ac (KernelAdd::CopyIn, add_kernel.cpp:80)"
std::string describe_place(const KernelCode& code, Address pc, FoundBy found_by) {
  std::vector<Frame> frames = code.frames_at(pc, found_by);
  if (frames.empty() || frames.back().function.empty()) return hex(pc);
  symbols::assign_origins(frames, code.symbolizer.options());
  const Frame& frame = frames[find_user_frame(frames).value_or(0)];
  if (frame.line == 0) return fmt::format("{:#x} ({})", pc, frame.function);
  return fmt::format("{:#x} ({}, {}:{})", pc, frame.function, base_name(frame.file), frame.line);
}

/// The failing unit latched enough bits to tell one instruction of a small kernel.
void hint_from_error_info(const KernelCode& code, const Chip& chip, const RegisterValues& registers, Unit& core) {
  const std::vector<const PcRule*> rules = matching_pc_rules(chip, registers);
  if (rules.empty()) return;
  std::optional<Address> pc = correct_pc(*rules.front(), registers, code.load_address);
  if (pc) pc = fit_into_code(code, *pc);
  if (!pc) return;
  core.notes.push_back(fmt::format("the address bits that the {} unit recorded would fit {}", rules.front()->unit,
                                   describe_place(code, *pc, FoundBy::registers)));
}

void hint_from_link_register(const KernelCode& code, const Chip& chip, const RegisterValues& registers, Unit& core) {
  const std::optional<Address> link = register_value(registers, register_address(chip, "GPR31"));
  if (!link || !code.contains(*link - kWordSize)) return;
  core.notes.push_back("its last call returns to " + describe_place(code, *link, FoundBy::cfi));
}

}  // namespace

void add_pc_hints(const KernelCode& code, const Chip& chip, const RegisterValues& registers, Unit& core) {
  if (!core.raw_pc) hint_from_error_info(code, chip, registers, core);
  if (core.core.outside_kernel) hint_from_link_register(code, chip, registers, core);
}

}  // namespace coretriage::npu
