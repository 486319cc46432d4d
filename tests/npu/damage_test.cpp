#include <random>

#include "coretriage/error.h"
#include "npu/scene.h"

namespace coretriage::test {
namespace {

/// Every kind of section, a core without buffers, and cores that the runtime writes out of order.
std::string write_full_core() {
  const NpuKernel kernel = compile_kernel({.flags = "-O2"});
  NpuCoreBuilder scene = copy_fault(kernel).buffer(NpuBuffer::ub, std::string(301, '\0'));
  scene.region(NpuRegion::input, 0x1000, bytes_of<std::uint32_t>({2, 2, 2, 2, 2, 2, 2})).cached(0x1000, "cache");
  scene.zeros(NpuRegion::output, 0x2000, 0, true).embed_files("{\"kernelName\": \"scale_custom\"}\n", kernel.object);
  scene.core("aic2", kLoadAddress).buffer(NpuBuffer::l1, "odd").core("aiv64", kLoadAddress + 4);
  return write_core(scene.core("aiv5", kLoadAddress + 8).fault(kScalarDivideByZero, kLoadAddress + 4));
}

TEST(NpuDamage, AnyCutGivesASubsetOfTheTruthOrAnError) {
  const std::string path = write_full_core();
  const Crash whole = OpenCore(path).crash;
  int recovered = 0;
  for (std::uint64_t size = 20; size < std::filesystem::file_size(path); size += 23) {
    try {
      const Crash cut = OpenCore(path, {}, size).crash;
      ++recovered;
      ASSERT_EQ(cut.focus, whole.focus) << size;
      ASSERT_TRUE(cut.tensors == whole.tensors) << size;
      ASSERT_THAT(cut.warnings.at(0), HasSubstr("truncated"));
      for (const Unit& core : cut.cores) {
        ASSERT_TRUE(core.core.registers_missing || core == *whole.find_unit(core.name)) << size << " " << core.name;
      }
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), HasSubstr("truncated")) << size;
    }
  }
  EXPECT_GT(recovered, 100);
}

TEST(NpuDamage, ACutThatLosesTheFailingCorePassesNoGate) {
  const std::string cut = write_file(scratch_path("cut.core"), read_file(write_full_core()).substr(0, 3000));
  const Outcome outcome = run_coretriage({"--fail-on", "MTE_ERROR", cut});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("Ascend 910B, device 0, 5 cores"));
}

TEST(NpuDamage, ChangedBytesGiveAResultOrAnError) {
  const std::string whole = read_file(write_full_core());
  std::mt19937 random(7);
  int read = 0;
  for (int round = 0; round < 300; ++round) {
    std::string bytes = whole;
    for (int change = 0; change < 40; ++change) bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      const OpenCore core(write_file(scratch_path("changed.core"), bytes));
      for (const Unit& unit : core.crash.cores) read += core.dump->registers(unit.name).empty() ? 0 : 1;
    } catch (const Error& error) {
      EXPECT_STRNE(error.what(), "");
    }
  }
  EXPECT_GT(read, 300);
}

TEST(NpuDamage, ACoreWithoutGlobalMemoryStillTellsItsError) {
  const Crash crash = OpenCore(write_core(NpuCoreBuilder().core("aiv0", 0x100).fault(kMteBusError, 0xf0))).crash;
  EXPECT_EQ(crash.stop_reason, "MTE_ERROR");
  EXPECT_FALSE(crash.cores.at(0).core.outside_kernel);
  EXPECT_THAT(crash.warnings, ElementsAre(HasSubstr("where the kernel was loaded")));
}

TEST(NpuDamage, ACoreWithoutCoresStillListsItsTensors) {
  NpuCoreBuilder scene;
  scene.region(NpuRegion::input, 0x1000, "ab").region(static_cast<NpuRegion>(77), 0x2000, "cd");
  const Crash crash = triage_one({write_core(scene)});
  EXPECT_THAT(crash.tensors, SizeIs(1));
  EXPECT_THAT(crash.warnings, Contains(HasSubstr("no AI core")));
  EXPECT_THAT(crash.warnings, Contains(HasSubstr("unknown kind")));
}

}  // namespace
}  // namespace coretriage::test
