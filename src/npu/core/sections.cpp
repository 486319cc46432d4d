#include "npu/core/sections.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "coretriage/error.h"
#include "elf/image.h"
#include "model/text.h"

namespace coretriage::npu {
namespace {

constexpr std::uint64_t kMaxSectionName = 64;
constexpr std::uint64_t kMaxCoreNumber = 1024;

SectionKind kind_of_section(std::string_view name, std::uint32_t type) {
  constexpr std::array<std::string_view, 10> kNames{".ascend.global",
                                                    ".ascend.local.",
                                                    ".ascend.regs.",
                                                    ".ascend.devtbl",
                                                    ".ascend.auxinfo.global",
                                                    ".ascend.auxinfo.local.",
                                                    ".ascend.host_kernel_object",
                                                    ".ascend.file_kernel_object",
                                                    ".ascend.file_kernel_json",
                                                    ".ascend.kernel_info"};
  const auto* named = std::ranges::find_if(kNames, [&](std::string_view known) { return name.starts_with(known); });
  if (named != kNames.end()) return static_cast<SectionKind>(named - kNames.begin() + 1);
  if (type <= SHT_LOUSER) return SectionKind::other;
  return type - SHT_LOUSER <= kNames.size() ? static_cast<SectionKind>(type - SHT_LOUSER) : SectionKind::unknown;
}

std::optional<std::uint32_t> core_number_in(std::string_view name) {
  const std::optional<std::uint64_t> number = parse_number(name.substr(name.rfind('.') + 1));
  return number && *number < kMaxCoreNumber ? std::optional(static_cast<std::uint32_t>(*number)) : std::nullopt;
}

Elf64_Ehdr read_core_header(const io::Blob& file) {
  if (!file.text().starts_with(ELFMAG "\2\1")) throw Error("not an NPU core: not a 64-bit little-endian ELF file");
  if (file.size() < sizeof(Elf64_Ehdr)) throw Error("the core is truncated inside its ELF header");
  const auto header = io::ByteReader(file.bytes(), "ELF header").read<Elf64_Ehdr>();
  if (header.e_type != ET_CORE || header.e_machine != elf::kMachineAscend) throw Error("not an NPU core");
  return header;
}

}  // namespace

std::optional<std::vector<CoreSection>> read_section_table(const io::Blob& file) {
  const Elf64_Ehdr header = read_core_header(file);
  const std::uint64_t table_size = header.e_shnum * sizeof(Elf64_Shdr);
  io::ByteReader table(io::clamp(file.bytes(), header.e_shoff, table_size), "section table");
  if (table.remaining() != table_size || header.e_shstrndx >= header.e_shnum) return std::nullopt;
  const auto names_header = table.at(header.e_shstrndx * sizeof(Elf64_Shdr)).read<Elf64_Shdr>();
  const io::Bytes names = io::clamp(file.bytes(), names_header.sh_offset, names_header.sh_size);
  if (names.empty()) return std::nullopt;

  std::vector<CoreSection> sections;
  sections.reserve(header.e_shnum);
  while (!table.empty()) {
    const auto section = table.read<Elf64_Shdr>();
    std::string_view name = io::as_text(io::clamp(names, section.sh_name, kMaxSectionName));
    name = name.substr(0, name.find('\0'));
    sections.push_back({kind_of_section(name, section.sh_type), core_number_in(name), section.sh_entsize,
                        file.slice(section.sh_offset, section.sh_size)});
  }
  return sections;
}

}  // namespace coretriage::npu
