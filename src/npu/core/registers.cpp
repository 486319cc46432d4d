#include "npu/core/registers.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "model/text.h"
#include "npu/error_info.h"
#include "npu/fault.h"

namespace coretriage::npu {
namespace {

using RegisterRecords = std::map<std::uint64_t, RegisterRecord>;

/// Removes these records, and joins them into one number, lowest first. Nothing if the first is not there, and an
/// empty text if any is unreadable.
std::optional<std::string> take_value(RegisterRecords& records, std::uint64_t address, std::uint32_t count) {
  if (!records.contains(address)) return std::nullopt;
  std::vector<std::byte> bytes;
  bool valid = true;
  for (std::uint32_t part = 0; part < count; ++part) {
    const auto node = records.extract(address + part);
    valid = valid && !node.empty() && node.mapped().valid;
    if (valid) bytes.insert(bytes.end(), node.mapped().value.begin(), node.mapped().value.end());
  }
  if (!valid) return "";
  std::ranges::reverse(bytes);
  const std::string digits = io::to_hex(bytes);
  return "0x" + digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
}

/// Each of R0 to R126 as 32 lanes of 32 bits, the first thread lowest.
void add_warp_registers(RegisterRecords& records, std::uint64_t base, std::uint64_t warp, std::vector<Register>& list) {
  constexpr std::uint64_t kThreadRegisters = 127;
  constexpr std::uint32_t kRecordsPerWarp = 4;
  const std::uint64_t group = warp >> 2;
  for (std::uint64_t number = 0; number < kThreadRegisters; ++number) {
    // The more warps a launch has, the fewer registers each gets: these address bits serve either.
    const std::uint64_t shared = ((group >> 1 | number >> 6) & 1) << 8 | ((group >> 2 | number >> 5) & 1) << 7 |
                                 ((group >> 3 | number >> 4) & 1) << 6;
    const std::uint64_t address = base | (warp & 3) << 10 | (group & 1) << 9 | shared | (number & 15) << 2;
    if (auto value = take_value(records, address, kRecordsPerWarp)) {
      list.push_back({fmt::format("R{}[warp {}]", number, warp), std::move(*value), {}});
    }
  }
}

void add_named(RegisterRecords& records, const RegisterName& name, const std::vector<InfoField>& fields,
               std::vector<Register>& list) {
  if (name.name == "R0-R126") {
    const auto warp = std::ranges::find_if(fields, [](const InfoField& info) { return info.field.name == "vec_warp"; });
    if (warp != fields.end()) add_warp_registers(records, name.address, warp->field.value, list);
    records.erase(records.lower_bound(name.address), records.lower_bound(name.address + name.records));
  } else if (name.group == "simt" && name.records > 1) {
    for (std::uint32_t warp = 0; warp < name.records; ++warp) {
      if (auto value = take_value(records, name.address + warp, 1)) {
        list.push_back({fmt::format("{}[warp {}]", name.name, warp), std::move(*value), {}});
      }
    }
  } else if (auto value = take_value(records, name.address, name.records)) {
    list.push_back({std::string(name.name), std::move(*value), {}});
    for (const InfoField& info : fields) {
      if (info.register_address == name.address) list.back().fields.push_back(info.field);
    }
  }
}

int display_rank(const RegisterName& name) {
  if (name.group == "pc" || name.group == "gpr") return 0;
  return name.group.starts_with("error") ? 1 : 2;
}

}  // namespace

KeyRegisters read_key_registers(const Chip& chip, const CoreState& core) {
  const std::span<const RegisterName> names = register_names(chip);
  // Nearly all the records of a 950 lie above the last key register.
  const std::uint64_t last = std::ranges::find_if(names.rbegin(), names.rend(), [](const RegisterName& name) {
                               return display_rank(name) < 2;
                             })->address;
  KeyRegisters registers;
  std::map<std::uint64_t, bool> error_is_valid;
  for (io::ByteReader reader(core.registers, "registers"); !reader.empty();) {
    const RegisterRecord record = read_register_record(reader, chip);
    if (record.address > last) continue;
    const auto name = std::ranges::lower_bound(names, record.address, {}, &RegisterName::address);
    if (name->address != record.address) continue;
    // An address can occur twice, and the last record counts.
    if (name->group == "error") error_is_valid[record.address] = record.valid;
    if (record.valid) {
      registers.values[record.address] = record.number();
    } else {
      registers.values.erase(record.address);
    }
  }
  registers.errors_unreadable = std::ranges::any_of(error_is_valid, [](const auto& error) { return !error.second; });
  return registers;
}

Unit decode_core(const CoreFile& file, const CoreState& core, const KeyRegisters& registers) {
  Unit unit{.name = core.id.name(), .stop_reason = std::string(kUnknownReason)};
  unit.pc = unit.raw_pc = register_value(registers.values, register_address(*file.layout, "PC"));
  if (file.chip != nullptr) decode_fault(*file.chip, registers.values, unit);
  const bool blind = core.registers.empty() || registers.errors_unreadable || file.chip == nullptr;
  unit.core.registers_missing = blind && unit.stop_reason == kUnknownReason;
  if (core.registers.empty()) {
    unit.notes.emplace_back("the file holds no registers of this core");
    return unit;
  }
  if (registers.errors_unreadable) unit.notes.emplace_back("some error registers were unreadable on the device");
  if (!unit.raw_pc) unit.notes.emplace_back("the pc is unknown: it was unreadable on the device");
  return unit;
}

std::vector<Register> list_registers(const CoreFile& file, const CoreState& core) {
  const Chip& chip = *file.layout;
  RegisterRecords records;
  for (io::ByteReader reader(core.registers, "registers"); !reader.empty();) {
    const RegisterRecord record = read_register_record(reader, chip);
    records[record.address] = record;
  }
  const KeyRegisters key = read_key_registers(chip, core);
  const std::vector<InfoField> fields =
      decode_error_info(chip, key.values, decode_core(file, core, key).core.error_bits);

  std::vector<RegisterName> names(register_names(chip).begin(), register_names(chip).end());
  if (file.chip == nullptr) std::erase_if(names, [](const RegisterName& name) { return display_rank(name) != 0; });
  std::ranges::stable_sort(names, {}, display_rank);
  std::vector<Register> list;
  for (const RegisterName& name : names) add_named(records, name, fields, list);
  while (!records.empty()) {
    const std::uint64_t address = records.begin()->first;
    list.push_back({hex(address), take_value(records, address, 1).value_or(""), {}});
  }
  return list;
}

}  // namespace coretriage::npu
