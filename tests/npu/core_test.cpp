#include <sys/resource.h>

#include "coretriage/error.h"
#include "npu/scene.h"

namespace coretriage::test {
namespace {

constexpr Address kTensorAddress = 0x12c0c0000000;
constexpr Address kArgumentsAddress = 0x12c100000000;

const Register& register_named(const std::vector<Register>& registers, const std::string& name) {
  const auto found = std::ranges::find(registers, name, &Register::name);
  if (found == registers.end()) throw std::runtime_error("no register " + name);
  return *found;
}

TEST(NpuCore, FocusesOnTheFailingCoreAtItsCorrectedPc) {
  const NpuKernel kernel = compile_kernel();
  const Crash crash = triage_one({"--npu", write_core(copy_fault(kernel))});
  EXPECT_EQ(crash.chip, "910B");
  EXPECT_EQ(crash.focus, "aiv1");
  EXPECT_EQ(crash.stop_reason, "MTE_ERROR");
  EXPECT_EQ(crash.cores.at(0).stop_reason, kUnknownReason);
  EXPECT_EQ(crash.user_frame.value().function, "KernelScale::CopyIn");
  EXPECT_EQ(crash.user_frame.value().line, kCopyInLine);
  EXPECT_THAT(crash.warnings, IsEmpty());
}

TEST(NpuCore, TakesStreamTaskTimeAndAMissingKernelNameFromTheFileName) {
  const NpuCoreBuilder scene = NpuCoreBuilder(5, 3).core("aic0", 0);
  const Crash crash = OpenCore(write_core(scene, "my.op_mix_aic.45.7.20261203141502118.core")).crash;
  EXPECT_EQ(crash.kernel, "my.op");
  EXPECT_EQ(crash.device, 3);
  EXPECT_EQ(crash.stream, 45);
  EXPECT_EQ(crash.task, 7);
  EXPECT_EQ(crash.time, "2026-12-03T14:15:02.118");
  EXPECT_EQ(OpenCore(write_core(scene, "unknow_kernel.1.2.20261203141502118.core")).crash.kernel, "");
  EXPECT_FALSE(OpenCore(write_core(scene, "run.1.2.3.core")).crash.stream);
}

TEST(NpuCore, LocatesEveryFailingUnitOfACore) {
  const NpuKernel kernel = compile_kernel();
  const Address multiply = kLoadAddress + kernel.offset_of(kMultiplyWord);
  const Unit core = OpenCore(write_core(copy_fault(kernel).fault(kVecUbOverrun, multiply))).crash.cores.at(1);
  EXPECT_THAT(places(core.frames), Contains(scale_line(kCopyInLine)));
  ASSERT_THAT(core.core.other_faults, SizeIs(1));
  EXPECT_EQ(core.core.other_faults[0].unit, "VEC");
  EXPECT_THAT(places(core.core.other_faults[0].frames), Contains(scale_line(kMultiplyLine)));
}

TEST(NpuCore, AdjustsAPcWhoseCorrectionCrossesA256KiBBoundary) {
  const NpuKernel kernel = compile_kernel();
  const Address copy = kLoadAddress - 4;
  const Unit core = OpenCore(write_core(copy_fault(kernel, copy - kernel.offset_of(kCopyInWord)))).crash.cores.at(1);
  EXPECT_EQ(core.pc, copy + 0x40000);
  EXPECT_EQ(core.adjusted_pc, copy);
  EXPECT_THAT(places(core.frames), Contains(scale_line(kCopyInLine)));
}

TEST(NpuCore, FallsBackOnTheRawPcWhenTheCorrectedOneFitsNowhere) {
  const NpuKernel kernel = compile_kernel();
  const Address raw = kLoadAddress + kernel.offset_of(kMultiplyWord);
  const auto scene = NpuCoreBuilder().kernel(kernel).core("aiv0", raw).fault(kMteBusError, kLoadAddress + 0x20000);
  const Unit core = OpenCore(write_core(scene)).crash.cores.at(0);
  EXPECT_EQ(core.adjusted_pc, raw);
  EXPECT_THAT(core.notes, ElementsAre(HasSubstr("those of the raw pc")));
}

TEST(NpuCore, GivesAWildPcNoFramesButTellsWhereItsLastCallCameFrom) {
  const NpuKernel kernel = compile_kernel();
  const Address link = kLoadAddress + kernel.offset_of(kMultiplyWord) + 4;
  const auto scene = NpuCoreBuilder().kernel(kernel).core("aiv0", 0).record(0x700, 1 << 20).record(31, link, 8);
  const Unit core = OpenCore(write_core(scene)).crash.cores.at(0);
  EXPECT_EQ(core.stop_reason, "IFU_ERROR");
  EXPECT_TRUE(core.core.outside_kernel);
  EXPECT_THAT(core.frames, IsEmpty());
  EXPECT_THAT(core.notes, Contains(HasSubstr(scale_line(kMultiplyLine))));
}

TEST(NpuCore, TreatsUnreadableRegistersAsUnknown) {
  NpuCoreBuilder scene = copy_fault(compile_kernel()).record(64, 0, 8, false);
  const OpenCore core(write_core(scene.core("aiv2", kLoadAddress).record(0x700, 0, 4, false)));
  EXPECT_FALSE(core.crash.cores.at(1).pc);
  EXPECT_THAT(core.crash.cores.at(1).frames, IsEmpty());
  EXPECT_THAT(core.crash.cores.at(1).notes, Contains(HasSubstr(scale_line(kCopyInLine))));
  EXPECT_EQ(register_named(core.dump->registers("aiv1"), "PC").value, "");
  EXPECT_FALSE(core.crash.cores.at(0).core.registers_missing);
  EXPECT_TRUE(core.crash.cores.at(2).core.registers_missing);
}

TEST(NpuCore, NamesInstructionsAndWhatAHungCoreWaitsForOnlyIn910BCode) {
  for (const std::uint32_t flags : {kFlags910B, 0U}) {
    const NpuKernel kernel = compile_kernel({.elf_flags = flags});
    const Address wait = kLoadAddress + kernel.offset_of(kWaitWord);
    const OpenCore core(write_core(NpuCoreBuilder().kernel(kernel).core("aiv0", wait).core("aic4", wait)));
    EXPECT_EQ(core.crash.focus, "aic4");
    EXPECT_EQ(core.crash.stop_reason, kUnknownReason);
    EXPECT_EQ(core.crash.cores.at(0).core.waits_for, flags == 0 ? "" : "a flag from MTE2 to V");
    const std::vector<Instruction> instructions = core.dump->disassemble("aiv0", 0, 2);
    ASSERT_THAT(instructions, SizeIs(5));
    EXPECT_EQ(instructions[2], (Instruction{wait, "40c01080", flags == 0 ? "" : "WAIT_FLAG MTE2 -> V", true}));
  }
}

TEST(NpuCore, ReadsThe950AndItsVariantWhereTheLastRecordCounts) {
  const NpuKernel kernel = compile_kernel();
  const Address multiply = kLoadAddress + kernel.offset_of(kMultiplyWord);
  for (const std::uint32_t type : {15U, 16U}) {
    NpuCoreBuilder scene(type);
    scene.kernel(kernel).core("aiv64", kLoadAddress).core("aiv3", kLoadAddress).record(0x7700, 0).record(0x7731, 9);
    scene.record(0x7700, 1 << 20).record(0x7734, multiply & 0xffffffff).record(0x7738, multiply >> 32);
    scene.record(0x7744, 5 << 1 | 1);
    for (std::uint64_t part = 0; part < 8; ++part) scene.record(0x32000000000010 + part, part == 1 ? 0xab : 0, 32);
    for (std::uint64_t part = 0; part < 4; ++part) scene.record(0x39000000014608 + part, part == 0 ? 0xcd : 0, 32);
    const OpenCore core(write_core(scene));
    EXPECT_EQ(core.crash.chip, type == 15 ? "950" : "cloud_v5");
    EXPECT_EQ(core.crash.cores.at(1).name, "aiv64");
    EXPECT_THAT(places(core.crash.focus_frames()), Contains(scale_line(kMultiplyLine)));
    const std::vector<Register> registers = core.dump->registers("aiv3");
    EXPECT_EQ(register_named(registers, "V1").value, "0xab" + std::string(64, '0'));
    EXPECT_EQ(register_named(registers, "R2[warp 5]").value, "0xcd");
    EXPECT_EQ(register_named(registers, "VEC_ERR_INFO_T0_5").fields.at(0).meaning, "SIMT");
    EXPECT_EQ(register_named(registers, "0x7731").value, "0x9");
  }
}

TEST(NpuCore, ShowsWhereTheCoresOfAnUnknownChipStandButDecodesNoError) {
  const NpuKernel kernel = compile_kernel();
  NpuCoreBuilder scene(99);
  scene.kernel(kernel).core("aiv2", kLoadAddress + kernel.offset_of(kCopyOutWord)).record(0x6700, 1U << 31);
  const Crash crash = OpenCore(write_core(scene)).crash;
  EXPECT_EQ(crash.stop_reason, kUnknownReason);
  EXPECT_TRUE(crash.cores.at(0).core.registers_missing);
  EXPECT_THAT(places(crash.focus_frames()), Contains(scale_line(kCopyOutLine)));
  EXPECT_THAT(crash.warnings, ElementsAre(HasSubstr("unknown chip type 99")));
}

TEST(NpuCore, ReadsMemoryAndNeverPassesOffZerosForIt) {
  NpuCoreBuilder scene;
  scene.region(NpuRegion::input, kTensorAddress, "abcd").zeros(NpuRegion::output, kTensorAddress + 64, 8, false);
  scene.region(NpuRegion::stack, kStackBase, "old!").core("aic0", 0).buffer(NpuBuffer::l0c, "xyz");
  const OpenCore core(write_core(scene.cached(kStackBase, "new!").cached(kTensorAddress + 64, "12345678")));
  const auto read = [&](const char* space, Address address) {
    return core.dump->read_memory("aic0", {space, address, 4});
  };
  EXPECT_EQ(read("gm", kTensorAddress), (MemoryRead{"gm", kTensorAddress, "61626364"}));
  EXPECT_EQ(read("gm", kTensorAddress + 3).hex, "64");
  EXPECT_THAT(read("gm", kTensorAddress + 3).refusal, HasSubstr("ends at"));
  EXPECT_EQ(read("gm", kTensorAddress + 64).hex, "");
  EXPECT_THAT(read("gm", kTensorAddress + 64).refusal, HasSubstr("unreadable"));
  EXPECT_EQ(read("dcache", kTensorAddress + 64).hex, "");
  EXPECT_EQ(read("dcache", 0x100000).hex, "6e657721");
  EXPECT_EQ(read("l0c", 1).hex, "797a");
  EXPECT_THAT(read("ub", 0).refusal, HasSubstr("is a cube core"));
  EXPECT_THAT(read("l1", 0).refusal, HasSubstr("unreadable"));
  EXPECT_THROW(read("host", 0), Error);
}

TEST(NpuCore, MatchesArgumentsToTensorsByAddress) {
  const std::vector<std::uint64_t> slots{0, kTensorAddress, kTensorAddress, kTensorAddress + 2, kArgumentsAddress + 40,
                                         7};
  std::vector<std::uint64_t> cached = slots;
  cached[0] = 0xbad;
  NpuCoreBuilder scene;
  scene.region(NpuRegion::arguments, kArgumentsAddress, bytes_of(slots));
  scene.region(NpuRegion::input, kTensorAddress, "abcd", {1, 2}).region(NpuRegion::output, kTensorAddress, "abcd");
  scene.region(NpuRegion::tiling, kArgumentsAddress + 40, bytes_of<std::uint64_t>({7}));
  const Crash crash = OpenCore(write_core(scene.core("aiv0", 0).cached(kArgumentsAddress, bytes_of(cached)))).crash;
  EXPECT_EQ(crash.npu.arguments, (std::vector<KernelArgument>{{0, "", 0xbad},
                                                              {slots[1], "input 0"},
                                                              {slots[2], "output 0"},
                                                              {slots[3], "input 0 + 0x2"},
                                                              {slots[4], "tiling data"}}));
  EXPECT_THAT(crash.tensors.at(0).shape.value(), ElementsAre(1, 2));
  EXPECT_EQ(crash.tensors.at(1).arg_index, 2U);
}

TEST(NpuCore, LeavesTheTensorsOfAHugeCoreUntouched) {
  const auto peak_kib = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  const std::string path =
      write_core(copy_fault(compile_kernel()).zeros(NpuRegion::input, kTensorAddress, 5ULL << 30, true));
  const auto before = peak_kib();
  const OpenCore core(path);
  EXPECT_THAT(places(core.crash.focus_frames()), Contains(scale_line(kCopyInLine)));
  EXPECT_EQ(core.dump->read_memory("aiv1", {"gm", kTensorAddress + (9ULL << 29), 2}).hex, "0000");
  EXPECT_LT(peak_kib() - before, 40 * 1024);
}

}  // namespace
}  // namespace coretriage::test
