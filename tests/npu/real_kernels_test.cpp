// The output of Huawei's compiler. It belongs to others and is not part of the project: CORETRIAGE_TEST_KERNELS names
// a folder that holds the files of the samples' kernels/index.json, each under its SHA-256.

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "model/names.h"
#include "npu/scene.h"

namespace coretriage::test {
namespace {

void expect_real_frame(const nlohmann::json& frame, const nlohmann::json& expected) {
  const std::string function = without_template_arguments(frame.value("function", ""));
  EXPECT_EQ(unqualified(function), without_template_arguments(expected.value("function", "")));
  EXPECT_EQ(base_name(frame.value("file", "")), expected.value("file", ""));
  EXPECT_EQ(frame.value("line", 0), expected.value("line", 0));
  EXPECT_EQ(frame.value("origin", ""), expected.value("origin", ""));
}

void expect_lookup(const nlohmann::json& location, const nlohmann::json& expected) {
  SCOPED_TRACE(location["address"].dump());
  ASSERT_EQ(location["frames"].size(), expected["frames"].size());
  for (std::size_t index = 0; index < expected["frames"].size(); ++index) {
    expect_real_frame(location["frames"][index], expected["frames"][index]);
  }
  for (const nlohmann::json& instruction : location["instructions"]) {
    if (!instruction.value("current", false)) continue;
    EXPECT_EQ("0x" + instruction.value("bytes", ""), expected.value("word", ""));
    EXPECT_THAT(instruction.value("text", ""), testing::AnyOf(expected.value("mnemonic", ""), "(scalar)"));
    return;
  }
  ADD_FAILURE() << "no instruction";
}

nlohmann::json symbolized(const std::string& path, const nlohmann::json& items, const char* key) {
  std::vector<std::string> arguments{"symbolize", "--json", path};
  for (const nlohmann::json& item : items) arguments.push_back(hex(item[key].get<Address>()));
  return nlohmann::json::parse(run_coretriage(arguments).out)["locations"];
}

TEST(NpuRealKernels, MatchEveryLookupOfTheIndex) {
  SKIP_WITHOUT_SAMPLES();
  const char* folder = std::getenv("CORETRIAGE_TEST_KERNELS");
  if (folder == nullptr) GTEST_SKIP() << "CORETRIAGE_TEST_KERNELS is not set";
  for (const nlohmann::json& file : nlohmann::json::parse(read_file(sample_path("kernels/index.json")))) {
    SCOPED_TRACE(file.value("note", ""));
    const std::string path = std::string(folder) + "/" + file.value("sha256", "");
    const nlohmann::json entries = symbolized(path, file["kernels"], "value");
    for (std::size_t index = 0; index < file["kernels"].size(); ++index) {
      EXPECT_EQ(entries.at(index)["frames"].back()["function"], file["kernels"][index]["symbol"]);
    }
    if (!file.value("has_dwarf", false)) continue;
    const nlohmann::json locations = symbolized(path, file["lookups"], "offset");
    for (std::size_t index = 0; index < file["lookups"].size(); ++index)
      expect_lookup(locations.at(index), file["lookups"][index]);
  }
}

}  // namespace
}  // namespace coretriage::test
