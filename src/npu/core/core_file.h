#pragma once

// The structure of an NPU core file. Nothing here touches the bytes of a tensor, so its size costs nothing.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/blob.h"
#include "npu/chip.h"
#include "npu/core/records.h"

namespace coretriage::npu {

/// A piece of global memory.
struct Region : GlobalEntry {
  io::Blob content;  ///< Empty if it is not readable, and short if the file is.
};

/// An on-chip buffer, or a core's cached view of a region.
struct Buffer {
  BufferSpace space{};
  Address address = 0;
  io::Blob content;
};

struct CoreState {
  CoreId id;
  io::Bytes registers;
  std::vector<Buffer> buffers;
};

struct CoreFile {
  io::Blob content;
  std::optional<DeviceTable> device;
  const Chip* chip = nullptr;    ///< Null for an unknown one, whose error registers mean nothing to us.
  const Chip* layout = nullptr;  ///< Never null: `chip`, or the known chip whose records look the same.
  bool truncated = false;
  std::vector<CoreState> cores;  ///< Cube cores, then vector cores, each ascending.
  std::vector<Region> regions;
  std::string kernel_name;
  io::Blob registered_object;  ///< What the process handed to the runtime.
  io::Blob file_object;        ///< Found on disk by name, so it can be another build.
  io::Blob file_json;
  std::vector<std::string> warnings;

  /// The first of that kind, or null.
  [[nodiscard]] const Region* find_region(RegionKind kind) const;
};

/// Throws `Error` if this is no NPU core. A damaged part costs only itself and adds a warning.
[[nodiscard]] CoreFile read_core_file(const io::Blob& content);

}  // namespace coretriage::npu
