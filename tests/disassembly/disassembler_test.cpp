#include <elf.h>
#include <gmock/gmock.h>

#include <sstream>

#include "host/disassembly.h"
#include "support/command.h"
#include "support/paths.h"

namespace coretriage::host {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using Kind = Operation::Kind;

constexpr Address kStart = 0x10000;

/// The output of the GNU assembler, as the only memory of a process.
class Code : public io::AddressSpace {
 public:
  Code(std::uint16_t machine, const std::string& source) : machine_(machine) {
    const bool x86 = machine == EM_X86_64;
    const std::string tools = x86 ? "x86_64-linux-gnu-" : "aarch64-linux-gnu-";
    test::write_file(test::scratch_path("code.s"),
                     (x86 ? ".intel_syntax noprefix\n" : ".arch armv8.5-a+sve\n") + source + "\n");
    test::must(tools + "as code.s -o code.o && " + tools + "objcopy -O binary -j .text code.o code.bin");
    bytes_ = test::read_file(test::scratch_path("code.bin"));
  }

  [[nodiscard]] io::Bytes view(std::uint64_t address, std::uint64_t size) const override {
    return address < kStart ? io::Bytes{} : io::clamp(io::as_bytes(bytes_), address - kStart, size);
  }
  [[nodiscard]] Address end() const { return kStart + bytes_.size(); }
  [[nodiscard]] Disassembler disassembler() const { return {*this, machine_}; }

 private:
  std::uint16_t machine_;
  std::string bytes_;
};

/// Register N holds 0x1000 * (N + 1), so rax or x0 is 0x1000, rdx or x1 is 0x2000, and rdi is 0x6000.
elf::Registers numbered_registers() {
  elf::Registers registers;
  for (unsigned number = 0; number < 32; ++number) registers.set(number, 0x1000 * (number + 1));
  return registers;
}

Operation operation_of(std::uint16_t machine, const std::string& source,
                       const elf::Registers& registers = numbered_registers()) {
  return Code(machine, source).disassembler().operation_at(kStart, registers).value();
}

std::string accesses(std::uint16_t machine, const std::string& source) {
  std::ostringstream text;
  for (const MemoryOperand& operand : operation_of(machine, source).memory) {
    text << (operand.read ? "r" : "") << (operand.write ? "w" : "") << (operand.misaligned ? "!" : "") << ' ';
    if (operand.address) text << std::hex << *operand.address << ' ';
    text << operand.base_name << ';';
  }
  return text.str();
}

TEST(Disassembly, TellsWhatAnX86InstructionReadsAndWrites) {
  EXPECT_EQ(accesses(EM_X86_64, "mov eax, [rdi+rax*4+8]"), "r a008 rdi;");
  EXPECT_EQ(accesses(EM_X86_64, "movups [rdx-1], xmm0"), "w 1fff rdx;");
  EXPECT_EQ(accesses(EM_X86_64, "movaps [rdx+8], xmm0"), "w! 2008 rdx;");
  EXPECT_EQ(accesses(EM_X86_64, "test byte ptr [rax], 1"), "r 1000 rax;");
  EXPECT_EQ(accesses(EM_X86_64, "lock xadd [rax], ecx"), "rw 1000 rax;");
  EXPECT_EQ(accesses(EM_X86_64, "rep movsb"), "w 6000 rdi;r 5000 rsi;");
  EXPECT_EQ(accesses(EM_X86_64, "mov dword ptr [rip+6], 1"), "w 10010 ;");
  EXPECT_EQ(accesses(EM_X86_64, "mov rax, fs:[0x28]"), "r ;");
  EXPECT_EQ(accesses(EM_X86_64, "lea rax, [rdi+8]"), "");
  EXPECT_EQ(accesses(EM_X86_64, "vpcmpb k0, ymm16, [rdi], 0"), "r 6000 rdi;");
  EXPECT_EQ(accesses(EM_X86_64, "vmovdqu8 [r8]{k1}, ymm16"), "w 9000 r8;");
}

TEST(Disassembly, TellsWhatAnArmInstructionReadsAndWrites) {
  EXPECT_EQ(accesses(EM_AARCH64, "ldr w2, [x0, w1, sxtw #2]"), "r 9000 x0;");
  EXPECT_EQ(accesses(EM_AARCH64, "stp x29, x30, [sp, #-16]!"), "w 1fff0 sp;");
  EXPECT_EQ(accesses(EM_AARCH64, "ldrb w2, [x1], #1"), "r 2000 x1;");
  EXPECT_EQ(accesses(EM_AARCH64, "ldaddal w0, w0, [x1]"), "rw 2000 x1;");
  EXPECT_EQ(accesses(EM_AARCH64, "prfm pldl1keep, [x0]"), "");
}

TEST(Disassembly, NamesArmAtomicsAsTheAssemblerDoes) {
  for (const char* text : {"ldaddal w0, w3, [x1]", "swpl x2, xzr, [sp]", "casab w1, w2, [x3]", "ldapr x0, [x1]"}) {
    EXPECT_EQ(operation_of(EM_AARCH64, text).text, text);
  }
}

TEST(Disassembly, ReadsTheDivisorAtItsWidth) {
  elf::Registers registers;
  registers.set(2, 0x7'ffff'ffff);
  registers.set(0, kStart + 2);
  EXPECT_EQ(operation_of(EM_X86_64, "idiv ecx", registers).divisor, -1);
  EXPECT_EQ(operation_of(EM_X86_64, "div ecx", registers).divisor, 0xffff'ffff);
  EXPECT_EQ(operation_of(EM_X86_64, "idiv dword ptr [rax]; .long 0, 5", registers).divisor, 0);
  EXPECT_EQ(operation_of(EM_X86_64, "idiv esi", registers).divisor, std::nullopt);
  EXPECT_EQ(operation_of(EM_X86_64, "divsd xmm0, xmm1").kind, Kind::other);
}

TEST(Disassembly, TellsTrapsFromMissingExtensions) {
  EXPECT_EQ(operation_of(EM_X86_64, "ud2").kind, Kind::trap);
  EXPECT_EQ(operation_of(EM_X86_64, "int3").kind, Kind::breakpoint);
  EXPECT_EQ(operation_of(EM_X86_64, "vpdpbusd zmm0, zmm1, zmm2").extension, "AVX-512");
  EXPECT_EQ(operation_of(EM_X86_64, "vpaddd ymm0, ymm1, ymm2").extension, "AVX2");
  EXPECT_EQ(operation_of(EM_X86_64, ".byte 6").kind, Kind::undecoded);
  EXPECT_EQ(operation_of(EM_AARCH64, "brk #1000").kind, Kind::trap);
  EXPECT_EQ(operation_of(EM_AARCH64, "udf #0").kind, Kind::trap);
  EXPECT_EQ(operation_of(EM_AARCH64, "retaa").kind, Kind::ret);
  EXPECT_EQ(operation_of(EM_AARCH64, "ptrue p0.b").extension, "SVE");
}

std::optional<Operation> final_call(std::uint16_t machine, const std::string& source) {
  const Code code(machine, "start: .fill 8, 1, 0\n" + source);
  return code.disassembler().call_before(code.end(), numbered_registers());
}

TEST(Disassembly, FindsTheCallBeforeAReturnAddress) {
  EXPECT_EQ(final_call(EM_X86_64, "call start").value().target, kStart);
  EXPECT_EQ(final_call(EM_X86_64, "call r8").value().target, 0x9000);
  EXPECT_TRUE(final_call(EM_X86_64, "call [rax+0x100]").value().indirect);
  EXPECT_TRUE(final_call(EM_X86_64, "call [r12+0x10]").value().indirect);
  // The displacement of the first instruction is the opcode of a direct call.
  EXPECT_EQ(final_call(EM_X86_64, "mov rdx, [rbp-0x18]; mov edi, eax; call rdx").value().target, 0x2000);
  EXPECT_FALSE(final_call(EM_X86_64, "call start; nop"));
  EXPECT_FALSE(final_call(EM_X86_64, "jmp rax"));
  EXPECT_EQ(final_call(EM_AARCH64, "bl start").value().target, kStart);
  EXPECT_EQ(final_call(EM_AARCH64, "blraaz x1").value().target, 0x2000);
  EXPECT_FALSE(final_call(EM_AARCH64, "b start"));
}

auto text_is(const std::string& text) { return Field(&Instruction::text, text); }

TEST(Disassembly, ListsNeighboursPastInstructionsThatCapstoneLacks) {
  const Code code(EM_X86_64, "push rbp; vpcmpb k0, ymm16, [rdi+0x40], 0; kmovd eax, k0; inc eax; pop rbp; ret");
  const auto listing = code.disassembler().around(code.end() - 2, kStart, 4);
  ASSERT_EQ(listing.size(), 6);
  EXPECT_EQ(listing[0].text, "push rbp");
  EXPECT_EQ(listing[3].bytes, "ffc0");
  EXPECT_TRUE(listing[4].current);
  EXPECT_EQ(listing[5].text, "ret");
}

TEST(Disassembly, ListsNeighboursDeepInsideAFunction) {
  const Code code(EM_X86_64, ".rept 999; mov eax, [rdi+0x48]; add rax, 0x11223344; .endr; pop rbp; ret");
  EXPECT_THAT(code.disassembler().around(code.end() - 2, std::nullopt, 1),
              ElementsAre(text_is("add rax, 0x11223344"), text_is("pop rbp"), text_is("ret")));
}

TEST(Disassembly, ShowsNothingBeforeAPcInsideAnInstruction) {
  const Code code(EM_X86_64, "nop; mov eax, 0xc3c3c3c3");
  EXPECT_THAT(code.disassembler().around(code.end() - 1, kStart, 2), ElementsAre(text_is("ret")));
  EXPECT_THAT(code.disassembler().around(code.end(), kStart, 2), IsEmpty());
}

TEST(Disassembly, ListsArmNeighboursWithinTheFunction) {
  const Code code(EM_AARCH64, "nop; mov x0, x1; ldr w0, [x0]; ret");
  const auto listing = code.disassembler().around(kStart + 8, kStart + 4, 2);
  ASSERT_THAT(listing, ElementsAre(text_is("mov x0, x1"), text_is("ldr w0, [x0]"), text_is("ret")));
  EXPECT_EQ(listing[2].bytes, "d65f03c0");
}

}  // namespace
}  // namespace coretriage::host
