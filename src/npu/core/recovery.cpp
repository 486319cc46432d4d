#include <elf.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include "npu/core/records.h"
#include "npu/core/sections.h"
#include "npu/kernel/container.h"

namespace coretriage::npu {
namespace {

constexpr std::size_t kMaxIndexEntries = 65535;
constexpr std::uint64_t kMaxKernelJson = 16 << 20;
/// More than any core's buffers and caches take together.
constexpr std::uint64_t kMaxLocalBytes = 256 << 20;

/// What recovery needs from an entry of either index.
struct IndexEntry {
  std::uint64_t size;
  std::uint32_t section;
};

struct IndexLayout {
  SectionKind data_kind;
  SectionKind index_kind;
  std::uint64_t entry_size;
  std::uint64_t section_offset;
  IndexEntry (*read)(io::ByteReader&);
};

constexpr IndexLayout kGlobalLayout{SectionKind::global, SectionKind::global_index, kGlobalEntrySize, 16,
                                    [](io::ByteReader& reader) {
                                      const GlobalEntry entry = read_global_entry(reader);
                                      return IndexEntry{entry.size, entry.section};
                                    }};
constexpr IndexLayout kLocalLayout{SectionKind::local, SectionKind::local_index, kLocalEntrySize, 8,
                                   [](io::ByteReader& reader) {
                                     const LocalEntry entry = read_local_entry(reader);
                                     return IndexEntry{entry.size, entry.section};
                                   }};

class Recovery {
 public:
  explicit Recovery(const io::Blob& file) : file_(file) {}

  std::vector<CoreSection> run() && {
    if (rest().size() < kDeviceTableSize) return {};
    io::ByteReader reader(io::as_bytes(rest()), "device table");
    const DeviceTable table = read_device_table(reader);
    take(SectionKind::device_table, kDeviceTableSize);
    const Chip* chip = chip_of_core_type(table.chip_type);
    if (chip != nullptr && take_indexed(kGlobalLayout, file_.size())) {
      take_kernel_sections();
      for (const CoreId& core : table.cores) {
        core_ = core.flat(*chip);
        if (!starts_with_registers(*chip) && !take_indexed(kLocalLayout, kMaxLocalBytes)) break;
        if (!take_registers(*chip)) break;
      }
    }
    return std::move(sections_);
  }

 private:
  [[nodiscard]] std::string_view rest() const { return file_.text().substr(position_); }

  void take(SectionKind kind, std::uint64_t size) {
    sections_.push_back({kind, core_, 0, file_.slice(position_, size)});
    position_ += sections_.back().content.size();
  }

  /// The sizes in an index at `distance` from here, if they fill exactly that distance with the next sections.
  [[nodiscard]] std::vector<std::uint64_t> sizes_in_index(const IndexLayout& layout, std::uint64_t distance) const {
    io::ByteReader reader(io::as_bytes(rest().substr(distance)), "index");
    std::vector<std::uint64_t> sizes;
    while (reader.remaining() >= layout.entry_size && sizes.size() < kMaxIndexEntries) {
      const IndexEntry entry = layout.read(reader);
      if (entry.section != sections_.size() + sizes.size() || entry.size > distance) break;
      distance -= entry.size;
      sizes.push_back(entry.size);
    }
    if (distance != 0) sizes.clear();
    return sizes;
  }

  /// Data sections and the index that follows them, which is found by the number of the first.
  bool take_indexed(const IndexLayout& layout, std::uint64_t reach) {
    constexpr std::uint64_t kWindow = 8 << 20;
    const auto first = static_cast<std::uint32_t>(sections_.size());
    const std::string_view text = rest().substr(0, reach);
    std::uint64_t released = 0;
    for (std::uint64_t from = layout.section_offset; from < text.size();) {
      const std::string_view window = text.substr(from, kWindow + sizeof first - 1);
      const void* hit = memmem(window.data(), window.size(), &first, sizeof first);
      from =
          hit == nullptr ? from + kWindow : static_cast<std::uint64_t>(static_cast<const char*>(hit) - text.data()) + 1;
      if (from - released > kWindow) {
        file_.release(io::as_bytes(text.substr(released, from - released)));
        released = from;
      }
      if (hit == nullptr) continue;
      const std::vector<std::uint64_t> sizes = sizes_in_index(layout, from - 1 - layout.section_offset);
      if (sizes.empty()) continue;
      for (const std::uint64_t size : sizes) take(layout.data_kind, size);
      take(layout.index_kind, sizes.size() * layout.entry_size);
      return true;
    }
    return false;
  }

  void take_object(SectionKind kind) {
    if (const auto size = device_image_size(io::as_bytes(rest()))) take(kind, *size);
  }

  void take_kernel_sections() {
    constexpr std::uint32_t kMaxName = 4096;
    const auto is_binary = [](char byte) { return static_cast<unsigned char>(byte) < '\t' || byte == ELFMAG0; };
    take_object(SectionKind::registered_object);
    std::uint32_t length = 0;
    if (rest().size() < sizeof length) return;
    std::memcpy(&length, rest().data(), sizeof length);
    const std::string_view name = rest().substr(sizeof length, length);
    if (length == 0 || length > kMaxName || name.size() != length || std::ranges::any_of(name, is_binary)) return;
    take(SectionKind::kernel_name, sizeof length + length);

    if (!rest().starts_with('{')) return;
    const std::string_view json = rest().substr(0, kMaxKernelJson);
    take(SectionKind::file_json, static_cast<std::uint64_t>(std::ranges::find_if(json, is_binary) - json.begin()));
    take_object(SectionKind::file_object);
  }

  /// The size of the run of register records that starts here. The next core's run repeats the first address.
  [[nodiscard]] std::uint64_t register_run(const Chip& chip) const {
    io::ByteReader reader(io::as_bytes(rest()), "registers");
    std::optional<std::uint64_t> first;
    std::uint64_t size = 0;
    while (reader.remaining() >= chip.register_entry_size) {
      const RegisterRecord record = read_register_record(reader, chip);
      if (!record.well_formed || record.address == first) break;
      if (!first) first = record.address;
      size = reader.position();
    }
    return size;
  }

  [[nodiscard]] bool starts_with_registers(const Chip& chip) const {
    constexpr std::uint64_t kGeneralRegisters = 32;
    return register_run(chip) >= kGeneralRegisters * chip.register_entry_size;
  }

  /// Error records come last, so a run that reaches the cut cannot show that its core had no error, or which.
  bool take_registers(const Chip& chip) {
    const std::uint64_t size = register_run(chip);
    if (size == 0 || rest().size() - size < chip.register_entry_size) return false;
    take(SectionKind::registers, size);
    return true;
  }

  const io::Blob& file_;
  std::uint64_t position_ = sizeof(Elf64_Ehdr);
  std::vector<CoreSection> sections_{1};
  std::optional<std::uint32_t> core_;
};

}  // namespace

std::vector<CoreSection> recover_sections(const io::Blob& file) { return Recovery(file).run(); }

}  // namespace coretriage::npu
