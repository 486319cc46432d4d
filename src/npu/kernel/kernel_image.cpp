#include "npu/kernel/kernel_image.h"

#include <algorithm>
#include <map>
#include <utility>

#include "coretriage/error.h"
#include "npu/kernel/relocation.h"

namespace coretriage::npu {
namespace {

constexpr std::uint64_t kMaxSymbolLength = 16384;
constexpr std::uint32_t kFlags910BVector = 0x930000;
constexpr std::uint32_t kFlags910BCube = 0x940000;

/// Sections of a sound file do not overlap, which keeps all work on them linear in its size.
void check_section_sizes(const elf::Image& image) {
  std::uint64_t total = 0;
  for (const elf::Section& section : image.sections()) total += section.bytes.size();
  if (total > image.content().size()) throw Error("its sections overlap");
}

std::vector<CodeSection> read_code(const elf::Image& image, bool linked) {
  std::map<std::size_t, CodeSection> by_index;
  for (std::size_t index = 0; index < image.sections().size(); ++index) {
    const elf::Section& section = image.sections()[index];
    constexpr std::uint64_t kCode = SHF_ALLOC | SHF_EXECINSTR;
    if ((section.header.sh_flags & kCode) == kCode && !section.bytes.empty()) {
      by_index[index] = {section.header.sh_addr, section.bytes, {}};
    }
  }
  // A linked image may keep its relocations, but they are applied already.
  for (const elf::Section& table : image.sections()) {
    const auto target = by_index.find(table.header.sh_info);
    if (linked || table.header.sh_type != SHT_RELA || target == by_index.end()) continue;
    for (const Elf64_Rela& entry : entries_of<Elf64_Rela>(table)) target->second.open_words.push_back(entry.r_offset);
  }
  std::vector<CodeSection> code;
  for (auto& [index, section] : by_index) {
    std::ranges::sort(section.open_words);
    code.push_back(std::move(section));
  }
  return code;
}

std::vector<KernelFunction> read_functions(const elf::Image& image) {
  const elf::Section* table = symbol_table_of(image);
  if (table == nullptr || table->header.sh_link >= image.sections().size()) return {};
  const io::Bytes names = image.sections()[table->header.sh_link].bytes;
  std::vector<KernelFunction> functions;
  for (const Elf64_Sym& symbol : entries_of<Elf64_Sym>(*table)) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF || symbol.st_size == 0) continue;
    const std::string_view rest = io::as_text(io::clamp(names, symbol.st_name, kMaxSymbolLength));
    const bool entry =
        ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL && ELF64_ST_VISIBILITY(symbol.st_other) != STV_HIDDEN;
    functions.push_back({rest.substr(0, rest.find('\0')), symbol.st_value, symbol.st_size, entry});
  }
  std::ranges::stable_sort(functions, {}, &KernelFunction::address);
  return functions;
}

}  // namespace

KernelImage::KernelImage(io::Blob content, std::string file)
    : file_(std::move(file)), image_(std::move(content)), linked_(image_.header().e_type != ET_REL) {
  if (image_.sections().empty()) throw Error("it is cut short: its section table is missing");
  check_section_sizes(image_);
  if (!linked_) image_ = elf::Image(link_for_debugging(image_));
  code_ = read_code(image_, linked_);
  functions_ = read_functions(image_);
}

bool KernelImage::has_debug_info() const {
  return image_.find_section(".debug_info") != nullptr || image_.find_section(".zdebug_info") != nullptr;
}

bool KernelImage::has_910b_code() const {
  return image_.header().e_flags == kFlags910BVector || image_.header().e_flags == kFlags910BCube;
}

std::uint64_t KernelImage::loaded_size() const {
  std::uint64_t end = 0;
  for (const elf::Section& section : image_.sections()) {
    if ((section.header.sh_flags & SHF_ALLOC) != 0)
      end = std::max(end, section.header.sh_addr + section.header.sh_size);
  }
  return end;
}

const KernelFunction* KernelImage::function_at(Address address) const {
  auto after = std::ranges::upper_bound(functions_, address, {}, &KernelFunction::address);
  if (after == functions_.begin()) return nullptr;
  const KernelFunction& function = *--after;
  return address - function.address < function.size ? &function : nullptr;
}

NameMatch KernelImage::match(std::string_view kernel) const {
  NameMatch best = NameMatch::none;
  for (const KernelFunction& function : functions_) {
    if (function.entry) best = std::max(best, match_kernel_name(function.symbol, kernel));
  }
  return best;
}

symbols::Binary& KernelImage::binary(symbols::Symbolizer& symbolizer) {
  if (!binary_) binary_ = symbolizer.open(file_.empty() ? "the core's kernel" : file_, image_.content());
  return *binary_;
}

}  // namespace coretriage::npu
