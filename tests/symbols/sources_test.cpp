#include "symbols/sources.h"

#include <gmock/gmock.h>

#include "support/command.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

std::optional<Excerpt> quote(const std::string& file, std::uint32_t line, const SearchOptions& options = {}) {
  io::Files files;
  return symbols::Sources(files, options).excerpt({.file = file, .line = line}, 1, {});
}

TEST(Sources, QuotesAroundTheLineWhateverTheLineEnds) {
  const std::string path = write_file(scratch_path("a.cpp"), "\xef\xbb\xbfone\r\ntwo\r\nthree\r\nfour");
  EXPECT_EQ(quote(path, 1), (Excerpt{1, {"one", "two"}}));
  EXPECT_EQ(quote(path, 4), (Excerpt{3, {"three", "four"}}));
  EXPECT_EQ(quote(path, 5), std::nullopt);
}

TEST(Sources, NeverQuotesWhatIsNotSourceCode) {
  write_file(scratch_path("passwd"), "root:x:0:0\n");
  write_file(scratch_path("key.c"), "-----BEGIN PRIVATE KEY-----\nabc\n");
  write_file(scratch_path("binary.c"), std::string("\x7f\x01\0\0\x02\0\0\x03", 8));
  must("ln -s passwd link.cpp; mkfifo fifo.cpp");
  for (const char* name : {"passwd", "link.cpp", "key.c", "binary.c", "fifo.cpp"}) {
    EXPECT_EQ(quote(scratch_path(name), 1), std::nullopt) << name;
  }
}

TEST(Sources, PrefersTheLongestTailInASearchFolder) {
  write_file(scratch_path("util.c"), "wrong");
  write_file(scratch_path("net/util.c"), "right");
  EXPECT_EQ(quote("/build/net/util.c", 1, {.directories = {scratch_path()}}), (Excerpt{1, {"right"}}));
}

TEST(Sources, MapsWholeFoldersOnly) {
  const SearchOptions options{.source_map = {{"/build", "/src"}, {"/build/deep/", "here"}}};
  EXPECT_EQ(symbols::map_source_path("/build/a.c", options), "/src/a.c");
  EXPECT_EQ(symbols::map_source_path("/build/deep/a.c", options), "here/a.c");
  EXPECT_EQ(symbols::map_source_path("/builder/a.c", options), "/builder/a.c");
}

}  // namespace
}  // namespace coretriage::test
