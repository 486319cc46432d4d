#include "capture/memory_map.h"

#include <algorithm>

#include "model/text.h"

namespace coretriage::capture {
namespace {

std::string_view take_word(std::string_view& line, char end = ' ') {
  const std::string_view word = line.substr(0, line.find(end));
  line.remove_prefix(std::min(word.size() + 1, line.size()));
  return word;
}

/// "55d0c0a00000-55d0c0a21000 r-xp 00002000 fe:01 131   /usr/bin/a name"
Region parse_region_heading(std::string_view line) {
  Region region;
  region.start = parse_hex(take_word(line, '-')).value_or(0);
  region.end = parse_hex(take_word(line)).value_or(0);
  region.permissions = take_word(line);
  region.file_offset = parse_hex(take_word(line)).value_or(0);
  take_word(line);  // The device.
  take_word(line);  // The inode.
  region.path = trim(line);
  return region;
}

bool has_flag(const Region& region, std::string_view flag) { return contains(region.flags, flag); }

}  // namespace

std::vector<Region> parse_regions(std::string_view smaps) {
  std::vector<Region> regions;
  for (const std::string_view line : split(smaps, '\n')) {
    std::string_view value = line;
    const std::string_view key = take_word(value);
    if (!key.empty() && !key.ends_with(':')) regions.push_back(parse_region_heading(line));
    if (regions.empty()) continue;
    Region& region = regions.back();
    if (key == "VmFlags:") region.flags = value;
    // The kernel lists swapped pages after resident ones.
    if (key == "Anonymous:") region.maybe_written = trim(value) != "0 kB";
    if (key == "Swap:" && trim(value) != "0 kB") region.maybe_written = true;
  }
  return regions;
}

DumpExtent dump_extent(const Region& region, unsigned filter) {
  const auto whole_if = [filter](unsigned bit) {
    return (filter & bit) != 0 ? DumpExtent::whole : DumpExtent::nothing;
  };
  if (region.path == "[vdso]") return DumpExtent::whole;
  if (region.path == "[vsyscall]" || has_flag(region, "dd") || has_flag(region, "io") || has_flag(region, "pf")) {
    return DumpExtent::nothing;
  }
  if (has_flag(region, "ht")) return whole_if(region.shared() ? kDumpHugeShared : kDumpHugePrivate);
  if (region.shared()) return whole_if(region.path.ends_with(" (deleted)") ? kDumpAnonymousShared : kDumpFileShared);
  if (region.maybe_written && (filter & kDumpAnonymousPrivate) != 0) return DumpExtent::whole;
  if (!region.maps_file()) return DumpExtent::nothing;
  if ((filter & kDumpFilePrivate) != 0) return DumpExtent::whole;
  const bool may_start_elf = region.file_offset == 0 && region.permissions.starts_with('r');
  return may_start_elf && (filter & kDumpElfHeaders) != 0 ? DumpExtent::elf_header : DumpExtent::nothing;
}

}  // namespace coretriage::capture
