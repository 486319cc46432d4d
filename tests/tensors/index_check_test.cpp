#include <gmock/gmock.h>

#include "support/dump_builder.h"

namespace coretriage::test {
namespace {

/// Five indices into a table of 4 x 10.
DumpFile gather_dump() {
  return {
      .inputs = {{std::string(160, 1), {4, 10}, kFloat32}, {packed<std::int64_t>({3, 4, -4, -11, 10}), {5}, kInt64}}};
}

std::optional<IndexCheck> check_of(const std::string& op_type, const DumpFile& dump) {
  return read_dump(dump.write(op_type + ".node.1.20260102030405678")).tensors.at(1).index_check;
}

TensorElement element(std::uint64_t position, std::int64_t value) { return {position, value}; }

IndexCheck along_rows() { return {0, 0, 4, false, 3, {element(1, 4), element(3, -11), element(4, 10)}, 1}; }
IndexCheck along_columns(bool assumed) { return {0, 1, 10, assumed, 2, {element(3, -11), element(4, 10)}, 1}; }

TEST(GatherIndices, UseTheAxisInput) {
  DumpFile dump = gather_dump();
  dump.inputs.push_back({packed<std::int32_t>({0}), {1}, kInt32});
  EXPECT_EQ(check_of("GatherV2", dump), along_rows());
  dump.inputs[2] = {packed<std::int64_t>({-1}), {}, kInt64};
  EXPECT_EQ(check_of("GatherV2", dump), along_columns(false));
}

TEST(GatherIndices, InferTheAxisFromTheOutput) {
  DumpFile dump = gather_dump();
  dump.outputs = {{std::string(200, 0), {5, 10}, kFloat32}};
  EXPECT_EQ(check_of("index_select_custom", dump), along_rows());
}

TEST(GatherIndices, ClaimOnlyWhatFitsNoAxisWhenItIsUnknown) {
  EXPECT_EQ(check_of("ScatterElements", gather_dump()), along_columns(true));
  EXPECT_EQ(check_of("Embedding", gather_dump()), along_rows());
}

TEST(GatherIndices, AreCountedBeyondThoseListed) {
  DumpFile dump = gather_dump();
  dump.inputs[1] = {packed(std::vector<std::int32_t>(100, 77)), {100}};
  const IndexCheck check = check_of("Embedding", dump).value_or(IndexCheck{});
  EXPECT_EQ(check.out_of_range, 100);
  EXPECT_EQ(check.elements.size(), 8);
}

TEST(GatherIndices, AreNotLookedForInOtherOperators) {
  for (const char* op_type : {"Add", "AllGatherMatmul", "EmbeddingDenseGrad", "ScatterPaKvCache"}) {
    EXPECT_EQ(check_of(op_type, gather_dump()), std::nullopt) << op_type;
  }
}

}  // namespace
}  // namespace coretriage::test
