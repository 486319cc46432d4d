// testdata/npu/scale_custom.core, and how it is made. With CORETRIAGE_REMAKE_TESTDATA set, the test rewrites it.

#include <cstdlib>

#include "npu/scene.h"

namespace coretriage::test {
namespace {

constexpr std::string_view kDemoCore = "testdata/npu/scale_custom.core";
constexpr std::uint32_t kDemoBlocks = 8;
constexpr std::uint32_t kDemoBlockLength = 512;
constexpr std::uint32_t kDemoRows = 120;
constexpr std::uint32_t kDemoColumns = 32;
constexpr std::uint32_t kDemoLength = kDemoRows * kDemoColumns;

/// float16 values from 1 to 8, or their halves.
std::string demo_values(std::uint32_t count, bool halved) {
  std::vector<std::uint16_t> values(count);
  for (std::uint32_t index = 0; index < count; ++index) {
    values[index] = static_cast<std::uint16_t>((halved ? 0x3800 : 0x3c00) + index % 13 * 0x100);
  }
  return bytes_of(values);
}

/// 3,840 elements over 8 blocks of 512: the last block has 256, and its third tile starts where x and its page end.
NpuCoreBuilder tail_block_overrun() {
  constexpr Address kX = 0x12c0c0200000 - kDemoLength * 2;
  constexpr Address kY = 0x12c0c0400000;
  constexpr Address kArguments = 0x12c100000000;
  constexpr Address kTiling = kArguments + 24;
  constexpr std::uint32_t kUnmappedRead = 3 << 24;
  const NpuKernel kernel = compile_kernel({.relative_paths = true});
  const std::string tiling = bytes_of<std::uint32_t>({kDemoLength, kDemoBlockLength});
  NpuCoreBuilder scene;
  scene.region(NpuRegion::arguments, kArguments, bytes_of<Address>({kX, kY, kTiling}) + tiling)
      .region(NpuRegion::input, kX, demo_values(kDemoLength, false), {kDemoRows, kDemoColumns})
      .region(NpuRegion::output, kY, demo_values(kDemoLength, true), {kDemoRows, kDemoColumns})
      .region(NpuRegion::tiling, kTiling, tiling)
      .kernel(kernel)
      .embed_files(R"({"kernelName": "scale_custom", "supportInfo": {"inputs": [{"name": "x", "index": 0, )"
                   R"("dtype": "float16"}], "outputs": [{"name": "y", "index": 0, "dtype": "float16"}]}})",
                   "");
  for (std::uint32_t block = 0; block < kDemoBlocks; ++block) {
    const bool last = block + 1 == kDemoBlocks;
    scene.core("aiv" + std::to_string(block), kLoadAddress + kernel.offset_of(last ? kWaitWord : kCopyOutWord));
    scene.buffer(NpuBuffer::ub, demo_values(256, false) + demo_values(256, true));
  }
  return scene.fault(kMteBusError, kLoadAddress + kernel.offset_of(kCopyInWord), kUnmappedRead);
}

TEST(NpuDemo, IsWhatTheBuilderMakesAndShowsItsSourceFromTheProjectsRoot) {
  const std::string made = write_core(tail_block_overrun());
  if (std::getenv("CORETRIAGE_REMAKE_TESTDATA") != nullptr) write_file(source_path(kDemoCore), read_file(made));
  const Crash committed = OpenCore(source_path(kDemoCore)).crash;
  EXPECT_EQ(places(committed.focus_frames()), places(OpenCore(made).crash.focus_frames()));
  EXPECT_TRUE(committed.tensors == OpenCore(made).crash.tensors);

  const std::string report = must("cd " + shell_quoted(source_path("")) + "; coretriage " + std::string(kDemoCore));
  EXPECT_THAT(report, HasSubstr("MTE_ERROR on aiv7"));
  EXPECT_THAT(report, HasSubstr("DataCopy(x, xGm[tile * kTileLength], kTileLength);"));
}

}  // namespace
}  // namespace coretriage::test
