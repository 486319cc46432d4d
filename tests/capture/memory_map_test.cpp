#include "capture/memory_map.h"

#include <gtest/gtest.h>

#include "capture/core_pattern.h"

namespace coretriage::capture {
namespace {

DumpExtent extent_of(const std::string& heading, const std::string& details, unsigned filter = kDefaultDumpFilter) {
  return dump_extent(parse_regions("1000-3000 " + heading + "\n" + details).at(0), filter);
}

TEST(MemoryMap, ChoosesWhatTheKernelWouldDump) {
  const std::string clean = "Anonymous:   0 kB\nSwap:   0 kB\nVmFlags: rd mr\n";
  const std::string written = "Anonymous:   4 kB\nSwap:   0 kB\nVmFlags: rd wr\n";
  EXPECT_EQ(extent_of("r--p 00000000 fe:01 12   /bin/a b", clean), DumpExtent::elf_header);
  EXPECT_EQ(extent_of("r-xp 00002000 fe:01 12   /bin/a b", clean), DumpExtent::nothing);
  EXPECT_EQ(extent_of("r-xp 00002000 fe:01 12   /bin/a b", clean, 0x37), DumpExtent::whole);
  EXPECT_EQ(extent_of("rw-p 00004000 fe:01 12   /bin/a b", written), DumpExtent::whole);
  EXPECT_EQ(extent_of("rw-p 00000000 00:00 0", "Anonymous: 0 kB\nSwap: 8 kB\n"), DumpExtent::whole);
  EXPECT_EQ(extent_of("---p 00000000 00:00 0", clean), DumpExtent::nothing);
  EXPECT_EQ(extent_of("rw-s 00000000 00:01 7   /dev/zero (deleted)", clean), DumpExtent::whole);
  EXPECT_EQ(extent_of("rw-s 00000000 fe:01 7   /data/weights", clean), DumpExtent::nothing);
  EXPECT_EQ(extent_of("rw-p 00000000 00:05 9   /dev/davinci0", "Anonymous: 4 kB\nVmFlags: rd wr io\n"),
            DumpExtent::nothing);
}

TEST(CorePattern, BecomesAGlob) {
  EXPECT_EQ((CorePattern{"/var/[x]/core.%e.100%%.%p"}).glob(), "/var/\\[x]/core.*.100%.*");
  EXPECT_EQ((CorePattern{"core", true}).glob(), "core.*");
}

}  // namespace
}  // namespace coretriage::capture
