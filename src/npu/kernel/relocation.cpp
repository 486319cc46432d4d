#include "npu/kernel/relocation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

#include "coretriage/error.h"

namespace coretriage::npu {
namespace {

constexpr std::uint32_t kRelocateNothing = 0;
constexpr std::uint32_t kRelocate64 = 0x101;
constexpr std::uint32_t kRelocate32 = 0x102;

class DebugLinker {
 public:
  explicit DebugLinker(const elf::Image& object)
      : object_(object),
        bytes_(object.content().bytes().begin(), object.content().bytes().end()),
        addresses_(object.sections().size()) {}

  io::Blob link() && {
    store(offsetof(Elf64_Ehdr, e_type), Elf64_Half{ET_EXEC});
    place_sections(SHF_ALLOC | SHF_EXECINSTR);
    place_sections(SHF_ALLOC);
    move_symbols();
    std::vector<bool> done(addresses_.size());
    for (const elf::Section& section : object_.sections()) {
      const std::uint32_t target = section.header.sh_info;
      if (section.header.sh_type != SHT_RELA || target >= done.size() || done[target]) continue;
      done[target] = true;
      if (object_.sections()[target].name.starts_with(".debug_")) relocate(object_.sections()[target], section);
    }
    return io::Blob::own(std::move(bytes_));
  }

 private:
  template <class T>
  void store(std::uint64_t offset, T value) {
    io::ByteReader(bytes_, "unlinked kernel").at(offset).skip(sizeof value);
    std::memcpy(bytes_.data() + offset, &value, sizeof value);
  }

  void place_sections(std::uint64_t flags) {
    constexpr std::uint64_t kWord = 4;
    for (std::size_t index = 0; index < addresses_.size(); ++index) {
      const elf::Section& section = object_.sections()[index];
      if ((section.header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) != flags) continue;
      addresses_[index] = end_;
      store(object_.header().e_shoff + index * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_addr), end_);
      end_ += (section.bytes.size() + kWord - 1) / kWord * kWord;
    }
  }

  void move_symbols() {
    const elf::Section* table = symbol_table_of(object_);
    if (table == nullptr) return;
    for (const Elf64_Sym& symbol : entries_of<Elf64_Sym>(*table)) {
      const std::uint64_t value =
          symbol.st_value + (symbol.st_shndx < addresses_.size() ? addresses_[symbol.st_shndx] : 0);
      store(table->header.sh_offset + values_.size() * sizeof symbol + offsetof(Elf64_Sym, st_value), value);
      values_.push_back(value);
    }
  }

  [[nodiscard]] std::uint64_t value_of(const Elf64_Rela& entry) const {
    const std::uint64_t symbol = ELF64_R_SYM(entry.r_info);
    if (symbol >= values_.size()) throw Error(fmt::format("a relocation names symbol {}, which is missing", symbol));
    return values_[symbol] + static_cast<std::uint64_t>(entry.r_addend);
  }

  template <class T>
  void patch(const elf::Section& target, std::uint64_t offset, std::uint64_t value) {
    io::ByteReader(target.bytes, target.name).at(offset).skip(sizeof(T));
    store(target.header.sh_offset + offset, static_cast<T>(value));
  }

  void relocate(const elf::Section& target, const elf::Section& table) {
    if ((target.header.sh_flags & SHF_COMPRESSED) != 0) throw Error("its debug sections are compressed");
    const std::vector<Elf64_Rela> entries = entries_of<Elf64_Rela>(table);
    for (std::size_t index = 0; index < entries.size(); ++index) {
      const Elf64_Rela& entry = entries[index];
      const auto type = ELF64_R_TYPE(entry.r_info);
      // The numbers of the add-and-subtract pair change with each compiler release; sharing an offset does not.
      const bool pair = index + 1 < entries.size() && entries[index + 1].r_offset == entry.r_offset;
      if (type == kRelocate64) {
        patch<std::uint64_t>(target, entry.r_offset, value_of(entry));
      } else if (type == kRelocate32) {
        patch<std::uint32_t>(target, entry.r_offset, value_of(entry));
      } else if (pair && target.name == ".debug_line") {
        const std::uint16_t operand = io::ByteReader(target.bytes, target.name).at(entry.r_offset).u16();
        patch<std::uint16_t>(target, entry.r_offset, operand + value_of(entry) - value_of(entries[++index]));
      } else if (type != kRelocateNothing) {
        throw Error(fmt::format("{} has a relocation of unknown type {:#x}", target.name, type));
      }
    }
  }

  const elf::Image& object_;
  std::vector<std::byte> bytes_;
  std::vector<std::uint64_t> addresses_;  ///< By section.
  std::vector<std::uint64_t> values_;     ///< By symbol.
  std::uint64_t end_ = 0;
};

}  // namespace

io::Blob link_for_debugging(const elf::Image& object) {
  try {
    return DebugLinker(object).link();
  } catch (const Error& error) {
    throw Error(fmt::format("this kernel object is not linked, and {}; give the linked kernel", error.what()));
  }
}

const elf::Section* symbol_table_of(const elf::Image& image) {
  const auto& sections = image.sections();
  const auto found =
      std::ranges::find_if(sections, [](const elf::Section& section) { return section.header.sh_type == SHT_SYMTAB; });
  return found == sections.end() ? nullptr : &*found;
}

}  // namespace coretriage::npu
