#include "npu/tensors/exception_dump.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "coretriage/error.h"
#include "coretriage/json.h"
#include "support/dump_builder.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

DumpFile scale_dump() {
  return {.inputs = {{packed<float>({1, -2, 3, 4}), {2, 2}, kFloat32}, {packed<std::int32_t>({7}), {1}, kInt32, 1}},
          .outputs = {{packed<float>({0, 0, 0, 0}), {2, 2}, kFloat32, 2, 0x100 + 29}},
          .tiling = packed<std::uint32_t>({16, 3})};
}

void expect_as_labelled(const nlohmann::json& found, const nlohmann::json& labelled) {
  ASSERT_EQ(found.size(), labelled.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const auto& item : labelled[i].items()) {
      if (item.key() == "offset" || item.key() == "if_read_as") continue;
      EXPECT_EQ(found[i].value(item.key(), nlohmann::json()), item.value()) << "tensor " << i << " " << item.key();
    }
    EXPECT_TRUE(found[i].contains("address"));
  }
}

TEST(ExceptionDump, MatchesTheSamples) {
  SKIP_WITHOUT_SAMPLES();
  const TensorOptions options{
      .kernel_jsons = {
          sample_path("exception-dump/extra-info/data-dump/1/ScaleRows_8fc8d251f79cf62f21a1c8c5e98c5129.json")}};
  const auto labels = nlohmann::json::parse(read_file(sample_path("exception-dump/expected.json")));
  ASSERT_FALSE(labels.empty());
  for (const auto& label : labels) {
    const std::string path = sample_path("exception-dump/" + label["file"].get<std::string>());
    SCOPED_TRACE(path);
    const Crash crash = read_dump(path, options);
    EXPECT_EQ(crash.device, label["device"].get<std::int64_t>());
    EXPECT_THAT(crash.warnings, IsEmpty());
    std::ostringstream json;
    write_json(Report{.crashes = {crash}}, json);
    expect_as_labelled(nlohmann::json::parse(json.str())["crashes"][0]["tensors"], label["tensors"]);
  }
}

TEST(ExceptionDump, FindsInputsBeforeOutputsInThePayload) {
  const Crash crash = read_dump(scale_dump().write());
  ASSERT_EQ(crash.tensors.size(), 4);
  EXPECT_EQ(crash.tensors[0].min, Number(-2.0));
  EXPECT_EQ(crash.tensors[1].max, Number(std::int64_t{7}));
  EXPECT_THAT(crash.tensors[2].words, ElementsAre("16", "3"));
  EXPECT_EQ(crash.tensors[3].role, "output");
  EXPECT_EQ(crash.tensors[3].format, "FRACTAL_NZ");
  EXPECT_EQ(crash.tensors[3].all_zero, true);
}

TEST(ExceptionDump, ReadsTheLaunchFromEveryKindOfName) {
  const auto launch = [](const std::string& name) {
    const Crash crash = read_dump(scale_dump().write(name));
    return testing::PrintToString(
               std::vector{crash.device.value_or(-1), crash.stream.value_or(-1), crash.task.value_or(-1)}) +
           " " + crash.kernel + " " + crash.time;
  };
  EXPECT_EQ(launch("data-dump/3/exception_info.4.5.20260102030405678"), "{ 3, 4, 5 }  2026-01-02T03:04:05.678");
  EXPECT_EQ(launch("7/Mul.net_mul.9.1600000000250000.gz"), "{ -1, -1, 9 } Mul 2020-09-13T12:26:40.250Z");
  EXPECT_EQ(launch("Mine.4.5.1.22.20260102030405678"), "{ -1, 4, 5 } Mine 2026-01-02T03:04:05.678");
  EXPECT_EQ(launch("renamed"), "{ -1, -1, -1 }  2023-11-14T22:13:20.123Z");
  write_file(scratch_path("mapping.csv"),
             "\xef\xbb\xbf"
             "9123,Sub.b.1.20260102030405678\r\n123,Add.a.6.20260102030405678\r\n");
  EXPECT_EQ(launch("123"), "{ -1, -1, 6 } Add 2026-01-02T03:04:05.678");
}

TEST(ExceptionDump, TakesAddressesBySlotAndSize) {
  DumpFile dump = scale_dump();
  dump.log_lines =
      "[AIC_INFO] node_name:n, node_type:Scale, stream_id:8, task_id:9\n"
      "begin to load output tensor, index:2\ndump args data, addr:0x3000; size:16 bytes\n"
      "begin to load input tensor, index:0\ndump args data, addr:0x1000; size:16 bytes\n";
  const Crash crash = read_dump(dump.write("renamed"));
  EXPECT_EQ(crash.kernel, "Scale");
  EXPECT_EQ(crash.stream, 8);
  EXPECT_EQ(crash.tensors[0].address, 0x1000);
  EXPECT_EQ(crash.tensors[1].address, std::nullopt);
  EXPECT_EQ(crash.tensors[3].address, 0x3000);
}

TEST(ExceptionDump, AnyCutGivesPartOfTheTruthOrAnError) {
  const std::string bytes = scale_dump().bytes();
  const Crash whole = read_dump(write_file(scratch_path("dump"), bytes));
  std::size_t readable_cuts = 0;
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    try {
      const Crash cut = read_dump(write_file(scratch_path("dump"), bytes.substr(0, size)));
      ++readable_cuts;
      EXPECT_THAT(cut.warnings, ElementsAre(HasSubstr("cut off")));
      for (std::size_t i = 0; i < cut.tensors.size(); ++i) {
        EXPECT_TRUE(cut.tensors[i] == whole.tensors[i] || !cut.tensors[i].all_zero.has_value()) << size;
      }
    } catch (const Error&) {
      EXPECT_EQ(readable_cuts, 0) << "only a cut in the header is an error";
    }
  }
  EXPECT_EQ(readable_cuts, 44);
}

TEST(ExceptionDump, IsRecognisedWithoutAMagicNumber) {
  const auto recognised = [](const std::string& bytes) {
    return npu::looks_like_exception_dump(io::as_bytes(bytes), bytes.size());
  };
  DumpFile dump = scale_dump();
  EXPECT_TRUE(recognised(dump.bytes()));
  EXPECT_TRUE(recognised(dump.bytes().substr(0, 20)));
  dump.versioned = false;
  EXPECT_TRUE(recognised(dump.bytes()));
  EXPECT_FALSE(recognised("a line of text"));
  EXPECT_FALSE(recognised(std::string(100, '\0')));
  EXPECT_FALSE(recognised(packed<std::uint64_t>({16}) + R"({"safe":"tensor"})"));
}

}  // namespace
}  // namespace coretriage::test
