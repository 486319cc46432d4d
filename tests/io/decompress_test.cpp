#include "io/decompress.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <string>

#include "coretriage/error.h"
#include "io/apport.h"
#include "io/files.h"
#include "io/spool.h"
#include "support/command.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

io::Blob made_by(const std::string& script) {
  must("(" + script + ") > made");
  return io::Files().map(scratch_path("made"));
}

class EveryCompressor : public testing::TestWithParam<std::string> {
 protected:
  const std::string plain_ = must("seq 200000 | tee plain");
  const std::string pack_ = GetParam() + " -1 -c < plain";
};

TEST_P(EveryCompressor, UnpacksStreamsThatFollowOneAnother) {
  const io::Blob packed = made_by(pack_ + "; head -c 8 /dev/zero; " + pack_);
  ASSERT_TRUE(io::is_compressed(packed.bytes()));
  EXPECT_EQ(io::decompress_head(packed.bytes(), 6), "1\n2\n3\n");
  const io::Unpacked unpacked = io::decompress(packed);
  EXPECT_EQ(unpacked.warning, "");
  EXPECT_TRUE(unpacked.content.text() == plain_ + plain_);
}

TEST_P(EveryCompressor, KeepsTheBeginningOfACutStream) {
  const io::Blob packed = made_by(GetParam() == "lz4" ? "lz4 -B4 -c < plain" : pack_);
  for (const std::size_t size : {packed.size() / 2, packed.size() - 1}) {
    const io::Unpacked unpacked = io::decompress(packed.slice(0, size));
    EXPECT_THAT(unpacked.warning, HasSubstr(GetParam() + " stream is cut off"));
    EXPECT_GT(unpacked.content.size(), plain_.size() / 10);
    EXPECT_TRUE(plain_.starts_with(unpacked.content.text()));
  }
  EXPECT_THAT([&] { (void)io::decompress(packed.slice(0, 10)); }, ThrowsMessage<Error>(HasSubstr("nothing")));
}

TEST_P(EveryCompressor, NoticesAChangedByte) {
  std::string packed(made_by(pack_).text());
  packed[packed.size() - 40] ^= 0x55;
  EXPECT_THROW((void)io::decompress_in_memory(io::as_bytes(packed), 1 << 30), Error);
}

INSTANTIATE_TEST_SUITE_P(Decompress, EveryCompressor, testing::Values("zstd", "lz4", "xz", "gzip", "bzip2"));

TEST(Decompress, ReportsWhatFollowsTheLastStream) {
  const io::Unpacked unpacked = io::decompress(made_by("echo one | gzip; echo two"));
  EXPECT_EQ(unpacked.content.text(), "one\n");
  EXPECT_THAT(unpacked.warning, HasSubstr("followed by 4 bytes"));
}

TEST(Decompress, LeavesTextAlone) { EXPECT_FALSE(io::is_compressed(io::as_bytes("BZh1 is how this line starts"))); }

TEST(Decompress, StopsAtTheLimitInMemory) {
  const io::Blob packed = made_by("head -c 262144 /dev/zero | xz");
  EXPECT_EQ(io::decompress_in_memory(packed.bytes(), 262144).size(), 262144);
  EXPECT_THAT([&] { (void)io::decompress_in_memory(packed.bytes(), 262143); },
              ThrowsMessage<Error>(HasSubstr("limit")));
}

TEST(Decompress, RefusesMoreThanCanBeMapped) {
#if defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "AddressSanitizer cannot run under a limit on address space";
#endif
  const io::Blob bomb = made_by("head -c 64M /dev/zero | zstd > part; for i in {1..200}; do cat part; done");
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  const rlimit small{rlim_t{1} << 30, before.rlim_max};
  setrlimit(RLIMIT_AS, &small);
  EXPECT_THAT([&] { (void)io::decompress(bomb); }, ThrowsMessage<Error>(HasSubstr("ulimit -v")));
  setrlimit(RLIMIT_AS, &before);
}

TEST(Spool, GivesBackRepeatedZeroAndMixedStretches) {
  constexpr std::size_t kMebibyte = 1 << 20;
  const std::string data = "start" + std::string(37 * kMebibyte, 'a') + std::string(3 * kMebibyte, '\0') +
                           std::string(19 * kMebibyte, 'a') + std::string(18 * kMebibyte, 'b') + "end";
  io::Spool spool;
  spool.append(io::as_bytes(data));
  const io::Blob blob = spool.finish();
  EXPECT_TRUE(blob.text() == data);
  blob.release(blob.bytes());
  EXPECT_TRUE(blob.text() == data);
}

/// Pieces of 1000 bytes, so that every line has padding of its own.
io::Blob apport_report(const std::string& compressor) {
  return made_by("printf 'Date: today\\nProcMaps:\\n one\\nProblemType: Crash\\nCoreDump: base64\\n'; seq 30000 | " +
                 compressor + " | split -b 1000 --filter 'echo \" $(base64 -w0)\"'; echo 'Signal: 11'");
}

TEST(Apport, FindsTheCoreInEitherCompression) {
  for (const std::string compressor : {"gzip", "zstd"}) {
    const io::Blob report = apport_report(compressor);
    EXPECT_TRUE(io::looks_like_apport(report.bytes()));
    const io::Unpacked core = io::apport_core(report).value_or(io::Unpacked{});
    EXPECT_TRUE(core.content.text() == must("seq 30000"));
    EXPECT_EQ(core.warning, "");
  }
}

TEST(Apport, KeepsTheBeginningOfACutReport) {
  const io::Blob report = apport_report("gzip");
  const io::Unpacked core = io::apport_core(report.slice(0, report.size() / 2)).value_or(io::Unpacked{});
  EXPECT_THAT(core.warning, HasSubstr("cut off"));
  EXPECT_TRUE(core.content.text().starts_with("1\n2\n"));
}

TEST(Apport, TellsReportsWithoutACoreAndLogsApart) {
  EXPECT_FALSE(io::apport_core(made_by("echo 'ProblemType: Crash'")).has_value());
  EXPECT_FALSE(io::looks_like_apport(io::as_bytes("the job printed:\nProblemType: Crash\n")));
}

}  // namespace
}  // namespace coretriage::test
