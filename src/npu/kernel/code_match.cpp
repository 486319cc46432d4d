#include "npu/kernel/code_match.h"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace coretriage::npu {
namespace {

constexpr std::size_t kMaxSearchedSections = 1024;
constexpr std::size_t kMaxNearMatches = 64;

struct FixedRun {
  std::uint64_t offset;
  std::string_view bytes;
};

/// The stretches between the words that linking changes.
std::vector<FixedRun> fixed_runs(const CodeSection& section) {
  std::vector<FixedRun> runs;
  std::uint64_t start = 0;
  const auto add_until = [&](std::uint64_t end) {
    if (end > start) runs.push_back({start, io::as_text(io::clamp(section.bytes, start, end - start))});
  };
  for (const std::uint64_t word : section.open_words) {
    if (word >= section.bytes.size()) break;
    add_until(word);
    start = word + kWordSize;
  }
  add_until(section.bytes.size());
  return runs;
}

/// Nothing unless the section is there exactly once: two instances of a template can compile to the same code.
std::optional<std::uint64_t> find_only_copy(const CodeSection& section, std::string_view code) {
  const std::vector<FixedRun> runs = fixed_runs(section);
  if (runs.empty() || section.bytes.size() > code.size()) return std::nullopt;
  const FixedRun& anchor = *std::ranges::max_element(runs, {}, [](const FixedRun& run) { return run.bytes.size(); });
  const std::uint64_t last_start = code.size() - section.bytes.size();
  std::optional<std::uint64_t> found;
  std::uint64_t start = 0;
  for (std::size_t tries = 0; tries < kMaxNearMatches; ++tries, ++start) {
    if (start > last_start) return found;
    const std::string_view window = code.substr(start + anchor.offset, last_start - start + anchor.bytes.size());
    const void* hit = memmem(window.data(), window.size(), anchor.bytes.data(), anchor.bytes.size());
    if (hit == nullptr) return found;
    start += static_cast<std::uint64_t>(static_cast<const char*>(hit) - window.data());
    const auto in_place = [&](const FixedRun& run) { return code.substr(start + run.offset).starts_with(run.bytes); };
    if (start % kWordSize != 0 || !std::ranges::all_of(runs, in_place)) continue;
    if (found) break;
    found = start;
  }
  return std::nullopt;
}

bool lies_in(const CodeSection& section, const std::vector<CodeSection>& reference) {
  return std::ranges::any_of(reference, [&](const CodeSection& other) {
    const io::Bytes there = io::clamp(other.bytes, section.address - other.address, section.bytes.size());
    return io::as_text(there) == io::as_text(section.bytes);
  });
}

std::vector<Placement> place_sections_by_search(const std::shared_ptr<KernelImage>& image, const CodeSection& reference,
                                                Address load_address) {
  std::vector<Placement> placements;
  bool has_kernel = false;
  for (const CodeSection& section :
       std::span(image->code()).first(std::min(image->code().size(), kMaxSearchedSections))) {
    const std::optional<std::uint64_t> offset = find_only_copy(section, io::as_text(reference.bytes));
    if (!offset) continue;
    placements.push_back({image, section.address, section.bytes, load_address + reference.address + *offset});
    has_kernel = has_kernel || std::ranges::any_of(image->functions(), [&](const KernelFunction& function) {
                   return function.entry && function.address - section.address < section.bytes.size();
                 });
  }
  // Library functions are alike in every build, so they prove nothing without the kernel that calls them.
  if (!has_kernel) placements.clear();
  return placements;
}

}  // namespace

std::vector<Placement> place_by_code(const std::shared_ptr<KernelImage>& image,
                                     const std::vector<CodeSection>& reference, Address load_address) {
  if (reference.empty()) return {};
  if (!image->linked()) {
    const auto size = [](const CodeSection& section) { return section.bytes.size(); };
    return place_sections_by_search(image, *std::ranges::max_element(reference, {}, size), load_address);
  }
  const bool same =
      std::ranges::all_of(image->code(), [&](const CodeSection& section) { return lies_in(section, reference); });
  return same ? place_whole(image, load_address) : std::vector<Placement>{};
}

std::optional<std::uint64_t> first_changed_word(const KernelImage& image, io::Bytes device_bytes) {
  for (const CodeSection& section : image.code()) {
    const io::Bytes there = io::clamp(device_bytes, section.address, section.bytes.size());
    const auto differs = std::ranges::mismatch(there, section.bytes).in1;
    if (differs != there.end()) {
      return section.address + static_cast<std::uint64_t>(differs - there.begin()) / kWordSize * kWordSize;
    }
  }
  return std::nullopt;
}

}  // namespace coretriage::npu
