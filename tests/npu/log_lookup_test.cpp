#include "npu/kernel_lookup.h"
#include "npu/scene.h"

namespace coretriage::test {
namespace {

/// Two kernels of four instructions each. Files with names of different lengths are different builds.
NpuKernel two_kernels(const std::string& first, const std::string& second, const std::string& name = "two.o") {
  std::string source = ".text\n";
  for (const std::string& symbol : {first, second}) {
    source += ".globl " + symbol + "; .type " + symbol + ",%function; " + symbol + ": .inst " +
              std::to_string(name.size()) + "; nop; nop; nop; .size " + symbol + ", 16\n";
  }
  return compile_kernel({.name = name, .source = write_file(scratch_path("two.s"), source), .flags = ""});
}

Crash located(const std::string& kernel, const std::string& core, Address start, Address pc,
              const std::vector<std::string>& given, std::optional<Address> load_address = {}) {
  Crash crash{.kernel = kernel, .focus = core, .cores = {{.name = core, .raw_pc = pc, .pc = pc, .pc_start = start}}};
  crash.npu.load_address = load_address;
  io::Files files;
  symbols::Symbolizer symbolizer(files, {}, given);
  npu::locate_cores(crash, symbolizer);
  return crash;
}

TEST(NpuLogLookup, GivesLinesFromThePcStartWithoutItsFlags) {
  const NpuKernel kernel = compile_kernel();
  const Crash crash = located("scale_custom_0", "aiv0", 1ULL << 60 | kLoadAddress,
                              kLoadAddress + kernel.offset_of(kCopyOutWord), {kernel.path});
  EXPECT_THAT(places(crash.focus_frames()), Contains(scale_line(kCopyOutLine)));
  EXPECT_EQ(crash.modules.at(0).status, "unverified");
  EXPECT_THAT(crash.instructions, Not(IsEmpty()));
  EXPECT_THAT(crash.warnings, IsEmpty());
}

TEST(NpuLogLookup, AddsTheAddressOfTheEntrySymbol) {
  const std::string path = two_kernels("op_1", "op_2").path;
  EXPECT_EQ(located("op_2", "aiv0", 0x5000, 0x5008, {path}).focus_frames().at(0).offset, 24U);
  EXPECT_THAT(located("op_1", "aiv0", 0x5000, 0x5014, {path}).warnings, ElementsAre(HasSubstr("another build")));
  EXPECT_THAT(located("op", "aiv0", 0x5000, 0x5008, {path}).warnings, ElementsAre(HasSubstr("several tiling keys")));
  EXPECT_EQ(located("op", "aiv0", 0x5010, 0x5018, {path}, 0x5000).focus_frames().at(0).function, "op_2");
  EXPECT_EQ(located("op", "aiv0", 0x5014, 0x5018, {path}, 0x5000).modules.at(0).status, "mismatch");
}

TEST(NpuLogLookup, PutsACoreInItsOwnHalfOfAMixKernel) {
  const std::string path = two_kernels("op_mix_aic", "op_mix_aiv").path;
  EXPECT_EQ(located("op_mix_aic", "aiv0", 0x5010, 0x5018, {path}).focus_frames().at(0).offset, 24U);
  EXPECT_EQ(located("op", "aic0", 0x5010, 0x5004, {path}).focus_frames().at(0).offset, 4U);
}

TEST(NpuLogLookup, IgnoresOtherKernelsAndDoesNotChooseBetweenBuilds) {
  const std::string path = two_kernels("op_1", "op_2").path;
  const Crash other = located("unrelated", "aiv0", 0x5000, 0x5008, {path});
  EXPECT_THAT(other.focus_frames(), IsEmpty());
  EXPECT_THAT(other.warnings, IsEmpty());
  const Crash both = located("op_1", "aiv0", 0x5000, 0x5008, {path, two_kernels("op_1", "op_2", "rebuilt.o").path});
  EXPECT_THAT(both.focus_frames(), IsEmpty());
  EXPECT_THAT(both.warnings, ElementsAre(HasSubstr("different builds")));
}

}  // namespace
}  // namespace coretriage::test
