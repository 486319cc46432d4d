#include "elf/dwarf_file.h"

#include <dwarf.h>
#include <fmt/core.h>
#include <gelf.h>

#include <algorithm>
#include <future>

#include "coretriage/error.h"

namespace coretriage::elf {
namespace {

constexpr std::string_view kInfo = ".debug_info";
constexpr std::string_view kStrings = ".debug_str";
constexpr std::size_t kWhole = SIZE_MAX;
constexpr std::size_t kMaxPathBytes = 4096;

}  // namespace

DwarfFile::DwarfFile(const Image& image, io::Descriptor file, std::unique_ptr<DwarfFile> supplement)
    : file_(std::move(file)), supplement_(std::move(supplement)) {
  open_private_copy(image);
  for (std::size_t index = 0; index < image.sections().size(); ++index) {
    const Section& section = image.sections()[index];
    try {
      adopt_section(section, index);
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", section.name, error.what()));
    }
  }
  dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
  if (!dwarf_) throw Error(dwarf_errmsg(-1));
  if (supplement_) dwarf_setalt(handle(), supplement_->handle());
}

void DwarfFile::open_private_copy(const Image& image) {
  if (!file_) copy_ = image.content().text();
  elf_.reset(file_ ? elf_begin(file_.get(), ELF_C_READ_MMAP_PRIVATE, nullptr) : elf_memory(copy_.data(), copy_.size()));
  Elf64_Ehdr* header = elf64_getehdr(elf_.get());
  if (header == nullptr) throw Error(elf_errmsg(-1));
  // libdw reads no call-frame information of a machine that it has no backend for.
  if (header->e_machine == kMachineAscend) header->e_machine = EM_AARCH64;
}

void DwarfFile::adopt_section(const Section& section, std::size_t index) {
  const bool supplement_link = section.name == ".gnu_debugaltlink";
  const bool old_compression = section.name.starts_with(".zdebug_");
  if (section.bytes.empty() || (!section.name.starts_with(".debug_") && !supplement_link && !old_compression)) return;
  Elf_Scn* scn = elf_getscn(elf_.get(), index);
  if (old_compression && elf_compress_gnu(scn, 0, 0) < 0) throw Error(elf_errmsg(-1));
  const std::string name = old_compression ? '.' + std::string(section.name.substr(2)) : std::string(section.name);
  Elf_Data* data = elf_getdata(scn, nullptr);
  if (data == nullptr) throw Error("the file is cut off or damaged");
  // Left to itself, libdw would open whatever the link names, unchecked.
  if (supplement_link) data->d_size = 0;
  if (!data_.emplace(name, data).second || !InflatingSection::is_compressed(section)) return;

  const auto bytes = inflating_.emplace(name, section).first->second.bytes();
  *data = {.d_buf = bytes.data(), .d_type = ELF_T_BYTE, .d_version = EV_CURRENT, .d_size = bytes.size(), .d_align = 1};
  elf64_getshdr(scn)->sh_flags &= ~Elf64_Xword{SHF_COMPRESSED};
}

io::Bytes DwarfFile::reach(std::string_view name, std::size_t end) {
  if (const auto lazy = inflating_.find(name); lazy != inflating_.end()) lazy->second.reach(end);
  const auto data = data_.find(name);
  if (data == data_.end()) return {};
  return {static_cast<const std::byte*>(data->second->d_buf), data->second->d_size};
}

io::Bytes DwarfFile::section(std::string_view name) { return reach(name, kWhole); }

std::size_t DwarfFile::reach_record(std::string_view name, std::size_t offset) {
  constexpr std::size_t kLongestLength = 12;
  const io::Bytes rest = io::clamp(reach(name, offset + kLongestLength), offset, kWhole);
  if (rest.size() < kLongestLength) return kWhole;
  io::ByteReader reader(rest, name);
  std::uint64_t length = reader.u32();
  if (length == UINT32_MAX) length = reader.u64();
  if (length == 0 || length > reader.remaining()) return kWhole;
  const std::size_t end = offset + reader.position() + length;
  reach(name, end);
  return end;
}

void DwarfFile::reach_side_sections(double share) {
  for (const std::string_view name : {".debug_abbrev", ".debug_addr", ".debug_line_str", ".debug_ranges",
                                      ".debug_rnglists", ".debug_str_offsets", ".debug_types"}) {
    reach(name, kWhole);
  }
  // These two are laid out in the order of the units, so this is about as much of them as will be read.
  for (const std::string_view name : {std::string_view(".debug_line"), kStrings}) {
    reach(name, static_cast<std::size_t>(share * static_cast<double>(reach(name, 0).size())));
  }
}

void DwarfFile::reach_unit(Dwarf_Off offset) {
  constexpr std::size_t kWorthAThread = 512 << 10;
  if (offset < units_reached_ || inflating_.empty()) return;
  const double share = static_cast<double>(offset) / static_cast<double>(std::max(reach(kInfo, 0).size(), offset) + 1);
  const auto parallel = std::launch::async | std::launch::deferred;  // Deferred where no thread can be had.
  auto side = std::async(offset - units_reached_ > kWorthAThread ? parallel : std::launch::deferred,
                         [&] { reach_side_sections(share); });
  reach(kInfo, offset);
  while (units_reached_ <= offset && units_reached_ != kWhole) units_reached_ = reach_record(kInfo, units_reached_);
  side.get();
}

void DwarfFile::reach_everything() {
  reach_unit(reach(kInfo, 0).size());
  for (auto& [name, lazy] : inflating_) lazy.reach(kWhole);
  if (supplement_) supplement_->reach_everything();
}

bool DwarfFile::damaged() const {
  return std::ranges::any_of(inflating_, [](const auto& named) { return named.second.damaged(); });
}

std::optional<Dwarf_Die> DwarfFile::unit_at(Dwarf_Off offset) {
  reach_unit(offset);
  Dwarf_Off next = 0;
  std::size_t header_size = 0;
  Dwarf_Die root;
  if (dwarf_nextcu(handle(), offset, &next, &header_size, nullptr, nullptr, nullptr) != 0 ||
      dwarf_offdie(handle(), offset + header_size, &root) == nullptr) {
    return std::nullopt;
  }
  return root;
}

std::vector<Dwarf_Off> DwarfFile::unit_offsets() {
  reach_unit(reach(kInfo, 0).size());
  std::vector<Dwarf_Off> offsets;
  for (std::size_t offset = 0, end = 0; (end = reach_record(kInfo, offset)) != kWhole; offset = end) {
    offsets.push_back(offset);
  }
  return offsets;
}

DwarfFile& DwarfFile::file_of(Dwarf_CU* unit) {
  return supplement_ && dwarf_cu_getdwarf(unit) == supplement_->handle() ? *supplement_ : *this;
}

std::optional<Dwarf_Die> DwarfFile::follow(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute reference;
  if (dwarf_attr(&die, attribute, &reference) == nullptr) return std::nullopt;
  const bool in_supplement = reference.form == DW_FORM_GNU_ref_alt || reference.form == DW_FORM_ref_sup4;
  if (in_supplement && !supplement_) return std::nullopt;
  if (in_supplement || reference.form == DW_FORM_ref_addr) {
    // libdw has no call that gives the offset without reading its target. The low half is all of it below 4 GiB.
    Dwarf_Attribute raw{.code = DW_AT_const_value, .form = DW_FORM_data4, .valp = reference.valp, .cu = reference.cu};
    Dwarf_Word offset = 0;
    if (dwarf_formudata(&raw, &offset) != 0) return std::nullopt;
    (in_supplement ? *supplement_ : file_of(die.cu)).reach_unit(offset);
  }
  Dwarf_Die target;
  if (dwarf_formref_die(&reference, &target) == nullptr) return std::nullopt;
  return target;
}

void DwarfFile::reach_string(const char* string) {
  const auto lazy = inflating_.find(kStrings);
  if (lazy == inflating_.end()) return;
  InflatingSection& strings = lazy->second;
  const std::string_view all = io::as_text(strings.bytes());
  const auto offset = reinterpret_cast<std::uintptr_t>(string) - reinterpret_cast<std::uintptr_t>(all.data());
  if (offset >= all.size()) return;
  strings.reach(offset + 1);
  while (all.find('\0', offset) >= strings.reached() && strings.reached() < all.size() && !strings.damaged()) {
    strings.reach(strings.reached() + 1);
  }
}

std::string_view DwarfFile::text(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute value;
  const char* string = dwarf_formstring(dwarf_attr(&die, attribute, &value));
  if (string == nullptr) return {};
  reach_string(string);
  if (supplement_) supplement_->reach_string(string);
  return string;
}

void DwarfFile::reach_lines(Dwarf_Die unit) {
  (void)text(unit, DW_AT_comp_dir);
  if (const auto offset = number(unit, DW_AT_stmt_list)) file_of(unit.cu).reach_record(".debug_line", *offset);
}

// libdw 0.188 looks for a .dwo file by itself, beside the binary and in the build folder, and has no way to be told
// another place. So the name in our private copy of the skeleton is pointed at a slot added to the strings.
void DwarfFile::redirect_split_file(Dwarf_Die skeleton, unsigned name_attribute, const std::string& path) {
  const std::string_view strings = io::as_text(section(kStrings));
  const std::string_view name = text(skeleton, name_attribute);
  const auto old_offset = static_cast<std::size_t>(name.data() - strings.data());
  if (name.empty() || old_offset >= strings.size() || path.size() >= kMaxPathBytes) return;
  if (redirected_strings_.empty()) {
    redirected_strings_ = std::string(strings) + std::string(kMaxPathBytes, '\0');
    Elf_Data* data = data_.find(kStrings)->second;
    data->d_buf = redirected_strings_.data();
    data->d_size = redirected_strings_.size();
  }
  const auto slot = static_cast<std::uint32_t>(redirected_strings_.size() - kMaxPathBytes);
  std::memcpy(&redirected_strings_[slot], path.c_str(), path.size() + 1);

  Dwarf_Attribute value;
  if (dwarf_attr(&skeleton, name_attribute, &value)->form == DW_FORM_strp) {
    std::memcpy(value.valp, &slot, sizeof slot);
    return;
  }
  for (io::ByteReader offsets(section(".debug_str_offsets"), "string offsets"); offsets.remaining() >= sizeof slot;) {
    const io::Bytes entry = offsets.take(sizeof slot);
    if (io::ByteReader(entry, "string offset").u32() == old_offset) {
      std::memcpy(const_cast<std::byte*>(entry.data()), &slot, sizeof slot);
    }
  }
}

std::optional<std::uint64_t> number(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute value;
  if (dwarf_attr(&die, attribute, &value) == nullptr) return std::nullopt;
  if (bool flag = false; dwarf_formflag(&value, &flag) == 0) return flag ? 1 : 0;
  // An address first: as a constant, an indexed one reads as its index.
  if (Dwarf_Addr address = 0; dwarf_formaddr(&value, &address) == 0) return address;
  if (Dwarf_Word word = 0; dwarf_formudata(&value, &word) == 0) return word;
  return std::nullopt;
}

}  // namespace coretriage::elf
