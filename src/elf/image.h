#pragma once

#include <libelf.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/blob.h"

namespace coretriage::elf {

inline constexpr std::uint16_t kMachineAscend = 0x1029;

struct ElfCloser {
  void operator()(Elf* elf) const { elf_end(elf); }
};
using ElfHandle = std::unique_ptr<Elf, ElfCloser>;

struct Section {
  std::string_view name;
  Elf64_Shdr header;
  io::Bytes bytes;  ///< As stored, and only what the file holds: empty for NOBITS, short in a cut file.
};

/// A 64-bit little-endian executable, library, object or debug file. Core files have their own readers.
class Image {
 public:
  /// Throws `Error` for any other kind of file. Unaligned bytes are copied.
  explicit Image(io::Blob content);

  [[nodiscard]] const io::Blob& content() const { return content_; }
  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }
  [[nodiscard]] const std::vector<Elf64_Phdr>& segments() const { return segments_; }
  /// By ELF index, so the null section comes first.
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  /// The first of that name with any bytes, or null.
  [[nodiscard]] const Section* find_section(std::string_view name) const;
  /// In hex. Empty if there is none.
  [[nodiscard]] const std::string& build_id() const { return build_id_; }
  /// Up to `size` bytes at a link-time address; fewer where their segment or section ends.
  [[nodiscard]] io::Bytes read(std::uint64_t address, std::uint64_t size) const;
  [[nodiscard]] Elf* handle() const { return handle_.get(); }

 private:
  io::Blob content_;
  ElfHandle handle_;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Phdr> segments_;
  std::vector<Section> sections_;
  std::string build_id_;
};

struct Note {
  std::string_view owner;
  std::uint32_t type = 0;
  io::Bytes payload;
};

/// The whole notes at the start of `bytes`; a cut one ends the list.
[[nodiscard]] std::vector<Note> parse_notes(io::Bytes bytes, std::uint64_t alignment = 4);
/// The GNU build id among notes, in hex, or an empty string.
[[nodiscard]] std::string find_build_id(io::Bytes notes, std::uint64_t alignment = 4);

}  // namespace coretriage::elf
