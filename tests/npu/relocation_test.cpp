#include "npu/kernel/relocation.h"

#include "coretriage/error.h"
#include "npu/scene.h"

namespace coretriage::test {
namespace {

/// An unlinked object with a function in a second code section, and these relocations on a 16-bit operand of 5.
elf::Image object_with(const std::string& relocations) {
  const std::string source = write_file(scratch_path("pair.s"), R"(
    .text; nop; nop
    .section .text.second,"ax"; .globl begin, end; begin: nop; nop; nop; end:
    .section .debug_line; .byte 9; operand: .short 5
  )" + relocations);
  const NpuKernel kernel = compile_kernel({.source = source, .flags = "", .link = false});
  return elf::Image(io::Blob::copy(io::as_bytes(kernel.object)));
}

TEST(NpuRelocation, TwoEntriesAtOneOffsetAddAndSubtractWhateverTheirNumbers) {
  const elf::Image linked(npu::link_for_debugging(
      object_with(".reloc operand, R_AARCH64_ABS16, end; .reloc operand, R_AARCH64_PREL16, begin\n")));
  EXPECT_EQ(linked.find_section(".text.second")->header.sh_addr, 8U);
  EXPECT_EQ(io::to_hex(linked.find_section(".debug_line")->bytes), "091100");
}

TEST(NpuRelocation, AnUnknownOneIsRefused) {
  const elf::Image object = object_with(".reloc operand, R_AARCH64_ABS16, end\n");
  EXPECT_THAT([&] { (void)npu::link_for_debugging(object); },
              testing::ThrowsMessage<Error>(HasSubstr("give the linked kernel")));
}

}  // namespace
}  // namespace coretriage::test
