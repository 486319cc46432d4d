#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace coretriage::capture {

/// The bits of /proc/PID/coredump_filter.
enum DumpFilter : unsigned {
  kDumpAnonymousPrivate = 1U << 0,
  kDumpAnonymousShared = 1U << 1,
  kDumpFilePrivate = 1U << 2,
  kDumpFileShared = 1U << 3,
  kDumpElfHeaders = 1U << 4,
  kDumpHugePrivate = 1U << 5,
  kDumpHugeShared = 1U << 6,
  kDefaultDumpFilter = 0x33,
};

/// One entry of /proc/PID/smaps.
struct Region {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t file_offset = 0;
  std::string permissions;    ///< "rw-p"
  std::string path;           ///< Or a label such as "[stack]".
  std::string flags;          ///< The two-letter words of `VmFlags`.
  bool maybe_written = true;  ///< False if it is known to have no pages of its own.

  [[nodiscard]] std::uint64_t size() const { return end - start; }
  [[nodiscard]] bool maps_file() const { return path.starts_with('/'); }
  [[nodiscard]] bool shared() const { return permissions.ends_with('s'); }
};

/// Also takes /proc/PID/maps, which lacks the details.
[[nodiscard]] std::vector<Region> parse_regions(std::string_view smaps);

enum class DumpExtent { nothing, elf_header, whole };

/// How much of a region the kernel would put in a core. Device memory is never read: that can have side effects.
[[nodiscard]] DumpExtent dump_extent(const Region& region, unsigned filter);

}  // namespace coretriage::capture
