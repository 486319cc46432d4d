#include "npu/fault.h"

#include "npu/error_bits.h"
#include "npu/scene.h"

namespace coretriage::test {
namespace {

Unit decoded(std::string_view chip, const npu::RegisterValues& registers, Address raw_pc, Address start = 0) {
  Unit core{.raw_pc = raw_pc, .pc_start = start};
  npu::decode_fault(*npu::find_chip(chip), registers, core);
  return core;
}

auto is_bit(const std::string& name, bool deciding) {
  return testing::AllOf(testing::Field(&ErrorBit::name, name), testing::Field(&ErrorBit::deciding, deciding));
}

TEST(NpuFault, AgreesWithTheVendorsFixerOnEveryVector) {
  SKIP_WITHOUT_SAMPLES();
  const std::string table = read_file(sample_path("pc-fix/vectors.tsv"));
  const std::vector<std::string_view> lines = split(trim(table), '\n');
  ASSERT_GT(lines.size(), 300U);
  for (const std::string_view line : std::span(lines).subspan(1)) {
    SCOPED_TRACE(line);
    const std::vector<std::string_view> cells = split(line, '\t');
    npu::RegisterValues registers;
    for (const std::string_view pair : split(cells[3], ' ')) {
      registers[parse_hex(split(pair, '=')[0]).value()] = parse_hex(split(pair, '=')[1]).value();
    }
    const Unit core = decoded(cells[0], registers, parse_hex(cells[2]).value());
    EXPECT_EQ(core.pc, parse_hex(cells[5]));
    EXPECT_EQ(core.core.pc_basis, cells[4] == "none" ? PcBasis::raw : PcBasis::corrected);
    EXPECT_TRUE(cells[4] == "none" || core.stop_reason == std::string(cells[4]) + "_ERROR") << core.stop_reason;
  }
}

TEST(NpuFault, CubeDecidesBeforeALowerScalarBitAndEachUnitKeepsItsPc) {
  const Unit core = decoded("910B", {{0x700, 1 << 3 | 1 << 17}, {0x718, 0x11}, {0x720, 0x02000022}}, 0x500100);
  EXPECT_EQ(core.stop_reason, "CUBE_ERROR");
  EXPECT_EQ(core.pc, 0x500888U);
  EXPECT_EQ(core.unit_pcs, (Named<Address>{{"CUBE", 0x500888}, {"CCU", 0x500044}}));
  EXPECT_THAT(core.core.error_bits, ElementsAre(is_bit("ccu_div0", false), testing::Field(&ErrorBit::deciding, true)));
}

TEST(NpuFault, ABitWithoutARuleNamesItsUnitAndLeavesThePc) {
  const Unit core = decoded("910B", {{0x760, 1 << 15}, {0x718, 0}}, 0x5006a8);
  EXPECT_EQ(core.stop_reason, "CCU_ERROR");
  EXPECT_EQ(core.pc, 0x5006a8U);
  EXPECT_THAT(core.notes, ElementsAre(HasSubstr("uncorrected")));
}

TEST(NpuFault, NeverCorrectsHalfAPc) {
  const Unit core = decoded("910B", {{0x700, 1 << 23}, {0x730, 0x10}}, 0x500100);
  EXPECT_EQ(core.stop_reason, "MTE_ERROR");
  EXPECT_EQ(core.pc, 0x500100U);
  EXPECT_THAT(core.notes, ElementsAre(HasSubstr("MTE error information is missing")));
}

TEST(NpuFault, DecodesOnlyTheFieldsThatHoldForTheSetBits) {
  const Unit core = decoded("910B", {{0x700, 1 << 23}, {0x730, 7 << 24 | 3 << 8}, {0x734, 0}, {0x738, ~0U}}, 0x500100);
  ASSERT_THAT(core.core.error_info, SizeIs(2));
  EXPECT_EQ(core.core.error_info[0].name, "mte_address");
  EXPECT_EQ(core.core.error_info[0].value, 3U * 32);
  EXPECT_EQ(core.core.error_info[1], (RegisterField{"mte_kind", 7, "write to an unmapped address"}));
}

TEST(NpuFault, ReportsBitsThatHaveNoName) {
  const Unit core = decoded("950", {{0x6708, 0b1100}, {0x6718, 0x10}}, 0x500100);
  EXPECT_EQ(core.stop_reason, "MTE_ERROR");
  EXPECT_THAT(core.core.error_bits, ElementsAre(is_bit("MTE_ERROR_T1_0[2]", true)));
  EXPECT_THAT(core.notes, ElementsAre(HasSubstr("MTE_ERROR_T1_0[3]")));
}

TEST(NpuFault, EstimatesOnFirstGenerationChips) {
  const npu::RegisterValues registers{{0x700, 1 << 3}, {0x718, 0x7f8000f0}};
  EXPECT_EQ(decoded("legacy", registers, 0x5007f0, 0x500000).pc, 0x5007c0U);
  EXPECT_EQ(decoded("legacy", registers, 0x500410, 0x1000000000500000).pc, 0x5003c0U);
  EXPECT_EQ(decoded("legacy", registers, 0x500410, 0x500400).pc, 0x5007c0U);
  EXPECT_EQ(decoded("legacy", registers, 0x500410).core.pc_basis, PcBasis::estimated);
}

TEST(NpuFault, EveryNamedBitOfEveryChipComesBackFromItsIndex) {
  for (const npu::Chip& chip : npu::chips()) {
    const std::vector<ErrorBit> bits = npu::all_error_bits(chip);
    EXPECT_GE(bits.size(), 64U);
    for (const ErrorBit& bit : bits) {
      npu::RegisterValues registers;
      ASSERT_TRUE(npu::set_error_bit(chip, bit.index.value(), registers));
      EXPECT_THAT(decoded(chip.name, registers, 0).core.error_bits, ElementsAre(is_bit(bit.name, true)));
    }
  }
  EXPECT_FALSE(npu::error_bit(*npu::find_chip("legacy"), 64));
}

}  // namespace
}  // namespace coretriage::test
