#pragma once

// The sections of an NPU core file, from its table or, where that is lost, from their known order.

#include <cstdint>
#include <optional>
#include <vector>

#include "io/blob.h"

namespace coretriage::npu {

/// By `sh_type`, less 0x80000000.
enum class SectionKind {
  other,
  global,
  local,
  registers,
  device_table,
  global_index,
  local_index,
  registered_object,
  file_object,
  file_json,
  kernel_name,
  unknown,
};

struct CoreSection {
  SectionKind kind = SectionKind::other;
  std::optional<std::uint32_t> core;  ///< The flat core number in its name.
  std::uint64_t entry_size = 0;
  io::Blob content;  ///< Only what the file holds.
};

/// By ELF index. Nothing if the table or its names are lost. Throws `Error` if this is no NPU core.
[[nodiscard]] std::optional<std::vector<CoreSection>> read_section_table(const io::Blob& file);

/// The table comes last, so a cut file loses it first. But the runtime packs its sections in one order, and its index
/// entries state sizes and section numbers that must add up. Gives the sections up to the first that is in any doubt.
[[nodiscard]] std::vector<CoreSection> recover_sections(const io::Blob& file);

}  // namespace coretriage::npu
