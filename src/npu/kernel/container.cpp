#include "npu/kernel/container.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include "coretriage/error.h"

namespace coretriage::npu {
namespace {

constexpr std::size_t kMaxKernelImages = 100'000;
constexpr std::size_t kMaxDamagedImages = 16;
constexpr std::string_view kElf64Magic = ELFMAG "\2\1\1";

std::optional<Elf64_Ehdr> device_header(io::Bytes bytes) {
  if (bytes.size() < sizeof(Elf64_Ehdr) || !io::as_text(bytes).starts_with(kElf64Magic)) return std::nullopt;
  const auto header = io::ByteReader(bytes, "ELF header").read<Elf64_Ehdr>();
  return header.e_machine == elf::kMachineAscend && header.e_type != ET_CORE ? std::optional(header) : std::nullopt;
}

void add_image(const io::Blob& content, const std::string& file, KernelContainer& container) {
  try {
    auto image = std::make_shared<KernelImage>(content, file);
    if (!image->code().empty()) container.images.push_back(std::move(image));
  } catch (const Error& error) {
    container.problems.push_back(
        fmt::format("a kernel in {} cannot be read: {}", file.empty() ? "the core" : file, error.what()));
  }
}

/// Each toolchain wraps images in its own way, but none compresses them, so one search finds them all.
void search_for_images(const io::Blob& content, const std::string& file, KernelContainer& container) {
  std::string_view rest = content.text();
  while (!rest.empty() && container.problems.size() < kMaxDamagedImages) {
    const void* found = memmem(rest.data(), rest.size(), kElf64Magic.data(), kElf64Magic.size());
    if (found == nullptr) return;
    rest.remove_prefix(static_cast<std::size_t>(static_cast<const char*>(found) - rest.data()));
    const std::optional<std::uint64_t> size = device_image_size(io::as_bytes(rest));
    if (container.images.size() == kMaxKernelImages) {
      container.problems.push_back(
          fmt::format("only the first {} kernel images of {} were read", kMaxKernelImages, file));
      return;
    }
    if (size) {
      add_image(content.slice(content.size() - rest.size(), *size), file, container);
    } else if (is_device_image(io::as_bytes(rest))) {
      container.problems.push_back(fmt::format("a kernel in {} is cut short or damaged", file));
    }
    rest.remove_prefix(size.value_or(1));
  }
}

/// The parts of a file that can hold an image. Most of a large program is code and debug information, which cannot.
std::vector<io::Blob> parts_to_search(const io::Blob& content) {
  try {
    const elf::Image host(content);
    std::vector<io::Blob> parts;
    std::uint64_t total = 0;
    for (const elf::Section& section : host.sections()) {
      if (section.header.sh_type != SHT_PROGBITS || section.name == ".text" || section.name.starts_with(".debug_"))
        continue;
      parts.push_back(content.slice(section.header.sh_offset, section.bytes.size()));
      total += section.bytes.size();
    }
    if (!host.sections().empty() && total <= content.size()) return parts;
  } catch (const Error&) {
    // An archive, or a host file too damaged to have sections.
  }
  return {content};
}

}  // namespace

bool is_device_image(io::Bytes bytes) { return device_header(bytes).has_value(); }

std::optional<std::uint64_t> device_image_size(io::Bytes bytes) {
  const std::optional<Elf64_Ehdr> header = device_header(bytes);
  if (!header || header->e_shnum == 0) return std::nullopt;
  const std::uint64_t table_size = header->e_shnum * sizeof(Elf64_Shdr);
  io::ByteReader table(io::clamp(bytes, header->e_shoff, table_size), "section table");
  if (table.remaining() != table_size) return std::nullopt;
  std::uint64_t end = header->e_shoff + table_size;
  while (!table.empty()) {
    const auto section = table.read<Elf64_Shdr>();
    if (section.sh_type == SHT_NOBITS || section.sh_size == 0) continue;
    if (io::clamp(bytes, section.sh_offset, section.sh_size).size() != section.sh_size) return std::nullopt;
    end = std::max(end, section.sh_offset + section.sh_size);
  }
  return end;
}

KernelContainer find_kernel_images(const io::Blob& content, const std::string& file) {
  KernelContainer container;
  if (is_device_image(content.bytes())) {
    add_image(content, file, container);
    return container;
  }
  for (const io::Blob& part : parts_to_search(content)) search_for_images(part, file, container);
  // A linked program also keeps the objects that its image was linked from.
  const auto linked = [](const std::shared_ptr<KernelImage>& image) { return image->linked(); };
  if (content.text().starts_with(ELFMAG) && std::ranges::any_of(container.images, linked)) {
    std::erase_if(container.images, [&](const auto& image) { return !linked(image); });
  }
  return container;
}

KernelContainer find_kernel_images(const std::vector<std::string>& paths, io::Files& files) {
  KernelContainer all;
  for (const std::string& path : paths) {
    const std::optional<io::Blob> content = files.try_map(path);
    if (!content) continue;
    const KernelContainer one = find_kernel_images(*content, path);
    all.images.insert(all.images.end(), one.images.begin(), one.images.end());
    all.problems.insert(all.problems.end(), one.problems.begin(), one.problems.end());
  }
  return all;
}

}  // namespace coretriage::npu
