#include <fmt/core.h>

#include <algorithm>

#include "coretriage/error.h"
#include "model/text.h"
#include "npu/kernel/container.h"
#include "npu/kernel/locate.h"
#include "npu/kernel_lookup.h"

namespace coretriage::npu {
namespace {

std::string list_kernels(const KernelImages& images) {
  constexpr std::size_t kMaxListed = 12;
  std::vector<std::string> names;
  for (const auto& image : images) {
    for (const KernelFunction& function : image->functions()) {
      if (function.entry && names.size() <= kMaxListed) {
        names.emplace_back(names.size() < kMaxListed ? function.symbol : "...");
      }
    }
  }
  return names.empty() ? "no named kernel" : join(names, ", ");
}

void keep_named(KernelImages& images, const std::string& kernel) {
  const auto has_symbol = [&](const auto& image) {
    return std::ranges::find(image->functions(), kernel, &KernelFunction::symbol) != image->functions().end();
  };
  NameMatch best = NameMatch::none;
  for (const auto& image : images) best = std::max(best, image->match(kernel));
  if (best < NameMatch::but_for_key)
    throw Error(fmt::format("no kernel {}; it holds {}", kernel, list_kernels(images)));
  // The halves of a mix kernel can be two images, and then the suffix chooses.
  const bool spelled_out = std::ranges::any_of(images, has_symbol);
  std::erase_if(images,
                [&](const auto& image) { return spelled_out ? !has_symbol(image) : image->match(kernel) != best; });
}

bool holds_any(const KernelImage& image, const std::vector<Address>& addresses) {
  return std::ranges::any_of(image.code(), [&](const CodeSection& section) {
    return std::ranges::any_of(addresses,
                               [&](Address address) { return address - section.address < section.bytes.size(); });
  });
}

std::shared_ptr<KernelImage> only_image(const KernelImages& images) {
  if (std::ranges::any_of(images, [&](const auto& image) { return image->code() != images.front()->code(); })) {
    throw Error(fmt::format("it holds {}; choose one with --kernel: {}", counted(images.size(), "kernel image"),
                            list_kernels(images)));
  }
  return *std::ranges::max_element(images, {}, [](const auto& image) { return image->has_debug_info(); });
}

Location location_in(const KernelCode& code, const KernelImage& image, Address address) {
  Location location{address, code.frames_at(address, FoundBy::unspecified),
                    code.instructions_around(address, kReportedNeighbours)};
  if (location.frames.empty()) {
    location.note = fmt::format("outside the kernel's code, which ends at {:#x}; from a pc, subtract the load address",
                                image.code().back().address + image.code().back().bytes.size());
  } else if (!image.has_debug_info()) {
    location.note = "the kernel has no debug information: build it with -g";
  } else if (!image.linked()) {
    location.note = "this object is not linked: the address may differ in the kernel that ran";
  }
  return location;
}

}  // namespace

std::optional<std::vector<Location>> symbolize(const std::string& path, const std::vector<Address>& addresses,
                                               const std::string& kernel, symbols::Symbolizer& symbolizer) {
  const io::Blob content = symbolizer.files().map(path);
  const bool host_file = content.text().starts_with(ELFMAG) && !is_device_image(content.bytes());
  if (host_file && kernel == kHostCode) return std::nullopt;
  auto [images, problems] = find_kernel_images(content, path);
  if (images.empty() && !problems.empty() && (!host_file || !kernel.empty())) throw Error(problems.front());
  if (images.empty() && !kernel.empty()) throw Error(fmt::format("no kernel {}; it holds no device code", kernel));
  if (images.empty()) return std::nullopt;

  if (!kernel.empty()) keep_named(images, kernel);
  const auto misses = [&](const auto& image) { return !holds_any(*image, addresses); };
  if (!std::ranges::all_of(images, misses)) {
    std::erase_if(images, misses);
  } else if (host_file && kernel.empty()) {
    return std::nullopt;
  }

  const std::shared_ptr<KernelImage> image = only_image(images);
  const KernelCode code{symbolizer, path, place_whole(image, 0)};
  std::vector<Location> locations;
  locations.reserve(addresses.size());
  for (const Address address : addresses) locations.push_back(location_in(code, *image, address));
  return locations;
}

}  // namespace coretriage::npu
