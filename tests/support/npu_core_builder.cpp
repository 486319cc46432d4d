#include "support/npu_core_builder.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <tuple>
#include <utility>

#include "support/paths.h"

namespace coretriage::test {
namespace {

/// Little-endian, and zero-padded beyond eight bytes.
std::string npu_field(std::uint64_t value, std::size_t width) {
  std::string bytes = bytes_of<std::uint64_t>({value});
  bytes.resize(width);
  return bytes;
}

}  // namespace

/// Sections packed without alignment, and their table last.
class NpuCoreBuilder::File {
 public:
  explicit File(const std::string& path) : out_(write_file(path, ""), std::ios::binary) { add("", 0, ""); }

  /// Returns the section's index. Bytes beyond `bytes` up to `size` are a hole.
  std::uint32_t add(const std::string& name, std::uint32_t type, const std::string& bytes, std::uint64_t entry_size = 0,
                    std::uint64_t size = 0) {
    size = std::max<std::uint64_t>(size, bytes.size());
    table_ += npu_field(names_.size(), 4) + npu_field(type, 4) + npu_field(0, 16) + npu_field(end_, 8) +
              npu_field(size, 8) + npu_field(0, 16) + npu_field(entry_size, 8);
    names_ += name + '\0';
    put(end_, bytes);
    end_ += size;
    return count_++;
  }

  void finish() {
    const std::string name = ".shstrtab";
    add(name, 3, names_ + name + '\0');
    const std::uint64_t table = (end_ + 15) / 16 * 16;
    put(table, table_);
    put(0, npu_field(0x010102464c457f, 16) + npu_field(4, 2) + npu_field(0x1029, 2) + npu_field(1, 20) +
               npu_field(table, 12) + npu_field(64, 6) + npu_field(64, 2) + npu_field(count_, 2) +
               npu_field(count_ - 1, 2));
  }

 private:
  void put(std::uint64_t offset, const std::string& bytes) { out_.seekp(static_cast<std::streamoff>(offset)) << bytes; }

  std::ofstream out_;
  std::string table_;
  std::string names_;
  std::uint64_t end_ = 64;
  std::uint32_t count_ = 0;
};

NpuCoreBuilder::NpuCoreBuilder(std::uint32_t chip_type, std::uint32_t device)
    : chip_type_(chip_type), device_(device) {}

NpuCoreBuilder& NpuCoreBuilder::kernel(const NpuKernel& kernel, std::uint64_t address) {
  return name("scale_custom").embed(kernel.object).region(NpuRegion::image, address, kernel.image);
}

NpuCoreBuilder& NpuCoreBuilder::name(std::string kernel_name) {
  name_ = std::move(kernel_name);
  return *this;
}

NpuCoreBuilder& NpuCoreBuilder::embed(std::string object) {
  object_ = std::move(object);
  return *this;
}

NpuCoreBuilder& NpuCoreBuilder::embed_files(std::string json, std::string object) {
  file_json_ = std::move(json);
  file_object_ = std::move(object);
  return *this;
}

NpuCoreBuilder& NpuCoreBuilder::region(NpuRegion kind, std::uint64_t address, std::string bytes,
                                       std::vector<std::uint64_t> shape) {
  const std::uint64_t size = bytes.size();
  globals_.push_back({kind, address, std::move(bytes), size, true, std::move(shape)});
  return *this;
}

NpuCoreBuilder& NpuCoreBuilder::zeros(NpuRegion kind, std::uint64_t address, std::uint64_t size, bool readable) {
  globals_.push_back({kind, address, {}, size, readable, {}});
  return *this;
}

NpuCoreBuilder& NpuCoreBuilder::core(const std::string& core_name, std::uint64_t raw_pc) {
  cores_.push_back({core_name.starts_with("aiv"), static_cast<unsigned>(std::stoul(core_name.substr(3))), {}, {}});
  const std::uint64_t scalar = wide() ? 0x10000000000000 : 0;
  for (std::uint64_t number = 0; number < 32; ++number) record(scalar + number, 0, 8);
  return record(scalar + 64, raw_pc, 8);
}

NpuCoreBuilder& NpuCoreBuilder::fault(const NpuFault& fault, std::uint64_t pc, std::uint32_t details) {
  constexpr std::array<std::uint64_t, 19> kErrorRecords{0x700, 0x704, 0x710, 0x714, 0x718, 0x71c, 0x720,
                                                        0x728, 0x72c, 0x730, 0x734, 0x738, 0x73c, 0x760,
                                                        0x764, 0x780, 0x78c, 0x790, 0x7c8};
  std::vector<Record>& records = cores_.back().records;
  const auto find = [&](std::uint64_t address) { return std::ranges::find(records, address, &Record::address); };
  for (const std::uint64_t address : kErrorRecords) {
    if (find(address) == records.end()) record(address, 0);
  }
  find(fault.error_register)->value |= std::uint64_t{1} << fault.bit;
  find(fault.low_info)->value |= (pc >> 2 & 0xff) | details;
  find(fault.high_info)->value |= (pc >> 10 & 0xff) << fault.high_shift;
  return *this;
}

NpuCoreBuilder& NpuCoreBuilder::record(std::uint64_t address, std::uint64_t value, std::uint8_t width, bool valid) {
  cores_.back().records.push_back({address, value, width, valid});
  return *this;
}

NpuCoreBuilder& NpuCoreBuilder::buffer(NpuBuffer space, std::string bytes) {
  cores_.back().locals.push_back({space, std::move(bytes), 0});
  return *this;
}

NpuCoreBuilder& NpuCoreBuilder::cached(std::uint64_t address, std::string bytes) {
  cores_.back().locals.push_back({NpuBuffer::dcache, std::move(bytes), address});
  return *this;
}

void NpuCoreBuilder::write_globals(File& file) const {
  std::string entries;
  for (const Global& global : globals_) {
    const std::uint32_t section = file.add(".ascend.global", 0x80000001, global.bytes, 0, global.size);
    std::string dimensions = bytes_of(global.shape);
    dimensions.resize(200, '\xee');  // The runtime does not clear what it does not use.
    entries += npu_field(global.address, 8) + npu_field(global.size | (global.readable ? 0 : 1ULL << 63), 8) +
               npu_field(section, 4) + npu_field(static_cast<std::uint16_t>(global.kind), 4) +
               npu_field(global.shape.size(), 8) + dimensions;
  }
  if (!entries.empty()) file.add(".ascend.auxinfo.global", 0x80000005, entries, 232);
}

void NpuCoreBuilder::write_core(File& file, const Core& core) const {
  const unsigned vector_base = wide() ? 36 : 25;
  const std::string number = std::to_string(core.id + (core.vector ? vector_base : 0));
  std::string entries;
  for (const Local& local : core.locals) {
    const auto mirrored = std::ranges::find(globals_, local.mirrors, &Global::address);
    const std::uint32_t section = file.add(".ascend.local." + number, 0x80000002, local.bytes);
    entries += npu_field(local.bytes.size(), 8) + npu_field(section, 4) +
               npu_field(local.mirrors == 0 ? 0 : 2 + (mirrored - globals_.begin()), 4) +
               npu_field(static_cast<std::uint32_t>(local.space), 8);
  }
  if (!entries.empty()) file.add(".ascend.auxinfo.local." + number, 0x80000006, entries, 24);

  const std::size_t value_size = wide() ? 32 : 16;
  std::string records;
  for (const Record& record : core.records) {
    records += npu_field(record.address, 8) + npu_field(record.valid ? 0 : 1, 7) + npu_field(record.width, 1) +
               npu_field(record.valid ? record.value : 0, value_size);
  }
  file.add(".ascend.regs." + number, 0x80000003, records, 16 + value_size);
}

std::string NpuCoreBuilder::write(const std::string& path) const {
  File file(path);
  std::vector<std::uint64_t> bitmaps(4);
  for (const Core& core : cores_) bitmaps.at((core.vector ? 2 : 0) + core.id / 64) |= 1ULL << core.id % 64;
  file.add(".ascend.devtbl", 0x80000004, bytes_of(bitmaps) + npu_field(device_, 4) + npu_field(chip_type_, 4));
  write_globals(file);
  if (!object_.empty()) file.add(".ascend.host_kernel_object", 0x80000007, object_);
  if (!name_.empty()) file.add(".ascend.kernel_info", 0x8000000a, npu_field(name_.size(), 4) + name_);
  if (!file_json_.empty()) file.add(".ascend.file_kernel_json", 0x80000009, file_json_);
  if (!file_object_.empty()) file.add(".ascend.file_kernel_object", 0x80000008, file_object_);

  // The runtime walks each pair of bitmaps as 0, 64, 1, 65, ...
  std::vector<Core> cores = cores_;
  std::ranges::sort(cores, {}, [](const Core& core) { return std::tuple(core.vector, core.id % 64, core.id); });
  for (const Core& core : cores) write_core(file, core);
  file.finish();
  return path;
}

}  // namespace coretriage::test
