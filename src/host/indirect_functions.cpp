#include "host/indirect_functions.h"

#include <dwarf.h>

#include <set>

namespace coretriage::host {
namespace {

/// The start of the last function at or before `address` in the sorted table of .eh_frame_hdr.
std::optional<Address> start_of_unwind_entry(const elf::Image& image, Address address) {
  constexpr std::uint32_t kUsualEncodings =
      1U | (DW_EH_PE_pcrel | DW_EH_PE_sdata4) << 8 | DW_EH_PE_udata4 << 16 | (DW_EH_PE_datarel | DW_EH_PE_sdata4) << 24;
  constexpr std::size_t kHeaderSize = 12;
  constexpr std::size_t kEntrySize = 8;
  const elf::Section* section = image.find_section(".eh_frame_hdr");
  if (section == nullptr || section->bytes.size() < kHeaderSize) return std::nullopt;
  io::ByteReader table(section->bytes, ".eh_frame_hdr");
  if (table.at(0).u32() != kUsualEncodings) return std::nullopt;
  std::optional<Address> start;
  for (table.skip(kHeaderSize); table.remaining() >= kEntrySize; table.skip(sizeof(std::int32_t))) {
    const Address next = section->header.sh_addr + static_cast<Address>(table.i32());
    if (next > address) break;
    start = next;
  }
  return start;
}

/// The resolvers whose result, which the loader stored in the module's own GOT, is `function`.
std::set<Address> resolvers_of(const Process& process, const LoadedModule& module, Address function) {
  const std::uint32_t indirect = process.architecture().machine == EM_X86_64 ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE;
  std::set<Address> resolvers;
  const elf::Section* section = module.binary->image().find_section(".rela.plt");
  if (section == nullptr) return resolvers;
  for (io::ByteReader table(section->bytes, ".rela.plt"); table.remaining() >= sizeof(Elf64_Rela);) {
    const auto relocation = table.read<Elf64_Rela>();
    if (ELF64_R_TYPE(relocation.r_info) == indirect && process.word(*module.bias + relocation.r_offset) == function) {
      resolvers.insert(static_cast<Address>(relocation.r_addend));
    }
  }
  return resolvers;
}

}  // namespace

std::string indirect_function_name(const Process& process, Address pc) {
  const LoadedModule* module = process.modules().open_at(pc);
  if (module == nullptr || !module->binary) return {};
  const std::optional<Address> start = start_of_unwind_entry(module->binary->image(), pc - *module->bias);
  const std::set<Address> resolvers =
      start ? resolvers_of(process, *module, *module->bias + *start) : std::set<Address>{};
  if (resolvers.empty()) return {};
  // Of the aliases, the standard's name is the global one without underscores: strchr, not index.
  const auto rank = [](const symbols::Symbol& symbol) {
    return std::tuple(symbol.name.starts_with('_'), symbol.binding != STB_GLOBAL, std::string_view(symbol.name));
  };
  const symbols::Symbol* best = nullptr;
  for (const symbols::Symbol& symbol : module->binary->symbols()) {
    if (symbol.type != STT_GNU_IFUNC || !resolvers.contains(symbol.address)) continue;
    if (best == nullptr || rank(symbol) < rank(*best)) best = &symbol;
  }
  return best == nullptr ? "" : best->name;
}

}  // namespace coretriage::host
