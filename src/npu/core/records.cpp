#include "npu/core/records.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace coretriage::npu {
namespace {

void read_core_bitmaps(io::ByteReader& reader, bool vector, std::vector<CoreId>& cores) {
  constexpr std::uint32_t kBits = 64;
  const std::uint64_t low = reader.u64();
  const std::uint64_t high = reader.u64();
  for (std::uint32_t bit = 0; bit < kBits; ++bit) {
    if ((low >> bit & 1) != 0) cores.push_back({vector, bit});
    if ((high >> bit & 1) != 0) cores.push_back({vector, bit + kBits});
  }
}

}  // namespace

CoreId CoreId::from_flat(std::uint32_t flat, const Chip& chip) {
  return flat < chip.first_vector_core ? CoreId{false, flat} : CoreId{true, flat - chip.first_vector_core};
}

std::uint64_t RegisterRecord::number() const {
  std::uint64_t low = 0;
  std::memcpy(&low, value.data(), std::min(value.size(), sizeof low));
  return low;
}

DeviceTable read_device_table(io::ByteReader& reader) {
  DeviceTable table;
  read_core_bitmaps(reader, false, table.cores);
  read_core_bitmaps(reader, true, table.cores);
  table.device = reader.u32();
  table.chip_type = reader.u32();
  return table;
}

GlobalEntry read_global_entry(io::ByteReader& reader) {
  constexpr std::uint64_t kUnreadable = std::uint64_t{1} << 63;
  constexpr std::uint32_t kMaxRank = 25;
  io::ByteReader fields(reader.take(kGlobalEntrySize), "global entry");
  GlobalEntry entry;
  entry.address = fields.u64();
  const std::uint64_t size = fields.u64();
  entry.size = size & ~kUnreadable;
  entry.readable = (size & kUnreadable) == 0;
  entry.section = fields.u32();
  entry.kind = static_cast<RegionKind>(fields.u16());
  // The rest is a union that the runtime does not clear.
  const std::uint32_t rank = fields.skip(2).u32();
  fields.skip(4);
  if (entry.kind >= RegionKind::general && entry.kind <= RegionKind::output && rank <= kMaxRank) {
    while (entry.shape.size() < rank) entry.shape.push_back(fields.u64());
  }
  return entry;
}

LocalEntry read_local_entry(io::ByteReader& reader) {
  io::ByteReader fields(reader.take(kLocalEntrySize), "local entry");
  return {fields.u64(), fields.u32(), fields.u32(), static_cast<BufferSpace>(fields.u32())};
}

RegisterRecord read_register_record(io::ByteReader& reader, const Chip& chip) {
  constexpr std::uint64_t kHeadSize = 16;
  constexpr unsigned kWidthShift = 56;
  const std::uint64_t address = reader.u64();
  const std::uint64_t flags = reader.u64();  // The invalid flag, six zeros, the width.
  const io::Bytes room = reader.take(chip.register_entry_size - kHeadSize);
  const std::uint64_t width = flags >> kWidthShift;
  const bool sound_width = width >= 4 && width <= room.size() && std::has_single_bit(width);
  return {address, (flags & 0xff) == 0, sound_width && (flags ^ width << kWidthShift) <= 1,
          sound_width ? room.first(width) : room};
}

}  // namespace coretriage::npu
