#include "npu/scene.h"

namespace coretriage::test {
namespace {

// Three functions of eight instructions, with the rules that the vendor's compiler emits.
constexpr std::string_view kCallingKernel = R"(
  .cfi_sections .debug_frame
  .macro function name, calls
    .type \name, %function
    \name: .cfi_startproc simple; .cfi_return_column 95; .cfi_def_cfa 94, 0
    nop; nop
    .if \calls
      .cfi_def_cfa 93, 32; .cfi_offset 93, -32; .cfi_offset 95, -24
    .else
      .cfi_def_cfa_offset 64
    .endif
    nop; nop; nop; nop; nop; nop
    .cfi_endproc; .size \name, 32
  .endm
  .globl scale_custom
  function scale_custom, 0
  function outer, 1
  function inner, 1
)";
constexpr Address kInKernel = kLoadAddress + 16;
constexpr Address kInOuter = kLoadAddress + 32 + 16;
constexpr Address kInInner = kLoadAddress + 64 + 16;
constexpr Address kStackAlias = 0x100000;

/// The frame of `inner` lies at the start of the stack, and that of `outer` above it.
Unit unwound(Address raw_pc, Address fault, Address frame_pointer, Address outer_return = kInKernel) {
  const NpuKernel kernel = compile_kernel({.source = write_file(scratch_path("calls.s"), kCallingKernel), .flags = ""});
  const std::string stack = bytes_of<std::uint64_t>({kStackAlias + 32, kInOuter, 0, 0, 0, outer_return, 0, 0});
  NpuCoreBuilder scene;
  scene.kernel(kernel).region(NpuRegion::stack, kStackBase, std::string(stack.size(), '\0'));
  scene.core("aiv0", raw_pc).fault(kMteBusError, fault).cached(kStackBase, stack);
  scene.record(29, frame_pointer, 8).record(30, kStackAlias + 32, 8).record(31, kInOuter, 8);
  return OpenCore(write_core(scene)).crash.cores.at(0);
}

TEST(NpuUnwind, FollowsRealCallsThroughTheDataCacheAndMarksThemUncertain) {
  const Unit core = unwound(kInInner + 8, kInInner, kStackAlias);
  EXPECT_THAT(function_names(core.frames), ElementsAre("inner", "outer", "scale_custom"));
  EXPECT_EQ(core.frames.at(1).found_by, FoundBy::cfi);
  EXPECT_EQ(core.frames.at(2).pc, kInKernel);
  EXPECT_THAT(core.notes, ElementsAre(HasSubstr("from #1 on are uncertain")));
}

TEST(NpuUnwind, UsesTheLinkRegisterInAPrologue) {
  const Unit core = unwound(kInInner - 12, kInInner - 16, kStackAlias + 32);
  EXPECT_THAT(function_names(core.frames), ElementsAre("inner", "outer", "scale_custom"));
}

TEST(NpuUnwind, SkipsCallsThatWereMadeAfterTheFault) {
  EXPECT_THAT(function_names(unwound(kInInner, kInOuter - 8, kStackAlias).frames),
              ElementsAre("outer", "scale_custom"));
}

TEST(NpuUnwind, InventsNoCallersForAFunctionThatHasReturned) {
  const Unit core = unwound(kInOuter, kInInner, kStackAlias + 32);
  EXPECT_THAT(function_names(core.frames), ElementsAre("inner"));
  EXPECT_THAT(core.notes, ElementsAre(HasSubstr("had left the faulting function")));
}

TEST(NpuUnwind, SaysWhyAChainEndsEarly) {
  const Unit smashed = unwound(kInInner, kInInner, kStackAlias, 0x4141414141414141);
  EXPECT_THAT(function_names(smashed.frames), ElementsAre("inner", "outer"));
  EXPECT_THAT(smashed.notes, Contains(HasSubstr("leads out of the kernel")));
  EXPECT_THAT(unwound(kInInner, kInInner, 0x777).notes, ElementsAre(HasSubstr("unreadable")));
}

}  // namespace
}  // namespace coretriage::test
