#include "elf/image.h"

#include <fmt/core.h>
#include <gelf.h>

#include <algorithm>

#include "coretriage/error.h"

namespace coretriage::elf {
namespace {

constexpr std::size_t kMaxSections = 1'000'000;

Elf64_Ehdr read_header(const io::Blob& content) {
  if (!content.text().starts_with(ELFMAG)) throw Error("not an ELF file");
  const auto header = io::ByteReader(content.bytes(), "ELF header").read<Elf64_Ehdr>();
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw Error("not a 64-bit little-endian ELF file");
  }
  return header;
}

std::vector<Elf64_Phdr> read_segments(Elf* elf) {
  std::vector<Elf64_Phdr> segments;
  GElf_Phdr segment;
  while (gelf_getphdr(elf, static_cast<int>(segments.size()), &segment) != nullptr) segments.push_back(segment);
  return segments;
}

std::vector<Section> read_sections(Elf* elf, io::Bytes file) {
  std::size_t count = 0;
  std::size_t names = 0;
  if (elf_getshdrnum(elf, &count) != 0 || elf_getshdrstrndx(elf, &names) != 0) return {};
  if (count > kMaxSections) throw Error(fmt::format("{} sections; the limit is {}", count, kMaxSections));
  std::vector<Section> sections;
  for (std::size_t index = 0; index < count; ++index) {
    GElf_Shdr header;
    if (gelf_getshdr(elf_getscn(elf, index), &header) == nullptr) break;
    sections.push_back(
        {{}, header, io::clamp(file, header.sh_offset, header.sh_type == SHT_NOBITS ? 0 : header.sh_size)});
  }
  if (names >= sections.size()) return sections;
  for (Section& section : sections) {
    constexpr std::uint64_t kMaxNameLength = 4096;
    const std::string_view rest = io::as_text(io::clamp(sections[names].bytes, section.header.sh_name, kMaxNameLength));
    section.name = rest.substr(0, rest.find('\0'));
  }
  return sections;
}

std::string read_build_id(const Image& image) {
  if (const Section* notes = image.find_section(".note.gnu.build-id")) return find_build_id(notes->bytes);
  for (const Elf64_Phdr& segment : image.segments()) {
    if (segment.p_type != PT_NOTE) continue;
    std::string id =
        find_build_id(io::clamp(image.content().bytes(), segment.p_offset, segment.p_filesz), segment.p_align);
    if (!id.empty()) return id;
  }
  return {};
}

}  // namespace

Image::Image(io::Blob content) : content_(std::move(content)), header_(read_header(content_)) {
  if (reinterpret_cast<std::uintptr_t>(content_.bytes().data()) % alignof(Elf64_Ehdr) != 0) {
    content_ = io::Blob::copy(content_.bytes());
  }
  elf_version(EV_CURRENT);
  // libelf wants writable memory, but only writes when asked to change or inflate a section.
  handle_.reset(elf_memory(const_cast<char*>(content_.text().data()), content_.size()));
  if (!handle_) throw Error(fmt::format("damaged ELF file: {}", elf_errmsg(-1)));
  segments_ = read_segments(handle());
  sections_ = read_sections(handle(), content_.bytes());
  build_id_ = read_build_id(*this);
}

const Section* Image::find_section(std::string_view name) const {
  const auto found = std::ranges::find_if(
      sections_, [&](const Section& section) { return section.name == name && !section.bytes.empty(); });
  return found == sections_.end() ? nullptr : &*found;
}

io::Bytes Image::read(std::uint64_t address, std::uint64_t size) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
      return io::clamp(io::clamp(content_.bytes(), segment.p_offset, segment.p_filesz), address - segment.p_vaddr,
                       size);
    }
  }
  for (const Section& section : sections_) {
    if ((section.header.sh_flags & SHF_ALLOC) != 0 && address - section.header.sh_addr < section.bytes.size()) {
      return io::clamp(section.bytes, address - section.header.sh_addr, size);
    }
  }
  return {};
}

std::vector<Note> parse_notes(io::Bytes bytes, std::uint64_t alignment) {
  const std::uint64_t step = alignment == 8 ? 8 : 4;
  const auto aligned = [step](std::uint64_t offset) { return (offset + step - 1) / step * step; };
  std::vector<Note> notes;
  for (std::uint64_t offset = 0; offset + sizeof(Elf64_Nhdr) <= bytes.size();) {
    const auto header = io::ByteReader(bytes, "notes").at(offset).read<Elf64_Nhdr>();
    const std::uint64_t payload = aligned(offset + sizeof header + header.n_namesz);
    if (payload + header.n_descsz > bytes.size()) break;
    const std::string_view owner = io::as_text(bytes.subspan(offset + sizeof header, header.n_namesz));
    notes.push_back({owner.substr(0, owner.find('\0')), header.n_type, bytes.subspan(payload, header.n_descsz)});
    offset = aligned(payload + header.n_descsz);
  }
  return notes;
}

std::string find_build_id(io::Bytes notes, std::uint64_t alignment) {
  constexpr std::size_t kMaxIdBytes = 64;
  for (const Note& note : parse_notes(notes, alignment)) {
    if (note.owner == "GNU" && note.type == NT_GNU_BUILD_ID && note.payload.size() <= kMaxIdBytes) {
      return io::to_hex(note.payload);
    }
  }
  return {};
}

}  // namespace coretriage::elf
