// The cores that the vendor's own writer made, against the facts that were recorded with them.

#include <nlohmann/json.hpp>

#include "model/report_fields.h"
#include "npu/scene.h"

namespace coretriage::test {
namespace {

using nlohmann::json;

std::optional<Address> address_in(const json& value) {
  return value.is_null() ? std::nullopt : parse_hex(value.get<std::string>());
}

std::string text_in(const json& value) { return value.is_null() ? "" : value.get<std::string>(); }

void expect_frame(const Frame& frame, const json& expected) {
  EXPECT_EQ(frame.function, text_in(expected["function"]));
  EXPECT_EQ(frame.file, text_in(expected["file"]));
  EXPECT_EQ(frame.line, expected["line"].is_null() ? 0 : expected["line"].get<std::uint32_t>());
}

void expect_failed_core(const Unit& core, const json& expected) {
  EXPECT_EQ(core.stop_reason, text_in(expected["stop_reason"]));
  EXPECT_EQ(core.raw_pc, address_in(expected["raw_pc"]));
  EXPECT_EQ(core.pc, address_in(expected["pc"]));
  EXPECT_EQ(error_names(core), expected["errors"].get<std::vector<std::string>>());
  ASSERT_EQ(core.frames.size(), expected["frames"].size());
  for (std::size_t index = 0; index < core.frames.size(); ++index)
    expect_frame(core.frames[index], expected["frames"][index]);
}

void expect_cores(const Crash& crash, const json& expected) {
  ASSERT_EQ(crash.cores.size(), expected["core_count"].get<std::size_t>());
  for (const json& failed : expected["cores"]) expect_failed_core(*crash.find_unit(text_in(failed["name"])), failed);
  for (const json& stopped : expected["stopped"]) {
    const Unit& core = *crash.find_unit(text_in(stopped["name"]));
    EXPECT_EQ(core.stop_reason, kUnknownReason);
    EXPECT_EQ(core.pc, address_in(stopped["pc"]));
    if (stopped.contains("user_frame"))
      expect_frame(core.frames.at(find_user_frame(core.frames).value()), stopped["user_frame"]);
  }
}

double as_double(const Number& number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

void expect_tensor(const Tensor& tensor, const json& expected) {
  EXPECT_EQ(tensor.role, text_in(expected["kind"]));
  EXPECT_EQ(tensor.address, address_in(expected["address"]));
  EXPECT_EQ(tensor.bytes, expected["size"].get<std::uint64_t>());
  EXPECT_EQ(tensor.shape.value_or(std::vector<std::uint64_t>{}), expected["shape"].get<std::vector<std::uint64_t>>());
  EXPECT_EQ(tensor.readable, expected["readable"].get<bool>());
  if (!expected.contains("nan") || expected["nan"].is_null()) return;
  EXPECT_EQ(tensor.nan, expected["nan"].get<std::uint64_t>());
  EXPECT_EQ(tensor.inf, expected["inf"].get<std::uint64_t>());
  EXPECT_EQ(as_double(tensor.min.value()), expected["min"].get<double>());
  EXPECT_EQ(as_double(tensor.max.value()), expected["max"].get<double>());
}

void expect_memory(const std::vector<std::string>& inputs, const json& expected) {
  for (const json& wanted : expected) {
    const std::string hex = wanted.value("hex", "");
    std::vector<std::string> arguments = inputs;
    arguments.push_back("--memory=" + to_lower(text_in(wanted["space"])) + ":" + text_in(wanted["address"]) + ":" +
                        std::to_string(hex.empty() ? 8 : hex.size() / 2));
    if (!wanted["core"].is_null()) arguments.push_back("--core=" + text_in(wanted["core"]));
    const MemoryRead read = triage_one(arguments).memory.at(0);
    EXPECT_EQ(read.hex, hex) << wanted;
    EXPECT_EQ(read.refusal.empty(), !hex.empty()) << wanted;
  }
}

std::vector<std::string> with_types(std::vector<std::string> arguments, const json& tensors) {
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    const std::string type = text_in(tensors[index].value("dtype", json()));
    if (!type.empty()) arguments.push_back("--dtype=" + std::to_string(index) + "=" + type);
  }
  return arguments;
}

void expect_sample(const json& expected) {
  std::vector<std::string> inputs{sample_path("npu/" + text_in(expected["core"]))};
  if (!expected["kernel"].is_null()) inputs.push_back(sample_path("npu/" + text_in(expected["kernel"])));
  const Crash crash = triage_one(with_types(inputs, expected["tensors"]));
  EXPECT_EQ(crash.chip, text_in(expected["chip"]));
  EXPECT_EQ(crash.device, expected["device_id"].get<std::int64_t>());
  // Where the file has no name, the symbol at the pc gives it.
  EXPECT_EQ(crash.kernel, expected["kernel_name"].is_null() ? "add_custom" : text_in(expected["kernel_name"]));
  EXPECT_EQ(crash.npu.load_address, address_in(expected["base_pc"]));
  EXPECT_EQ(crash.focus, text_in(expected["focus"]));
  EXPECT_THAT(crash.warnings, IsEmpty());
  if (expected["user_frame"].is_null()) {
    EXPECT_FALSE(crash.user_frame);
  } else {
    expect_frame(crash.user_frame.value(), expected["user_frame"]);
  }
  expect_cores(crash, expected);
  ASSERT_EQ(crash.tensors.size(), expected["tensors"].size());
  for (std::size_t index = 0; index < crash.tensors.size(); ++index)
    expect_tensor(crash.tensors[index], expected["tensors"][index]);
  expect_memory(inputs, expected["memory"]);
  expect_memory(inputs, expected["unreadable"]);
}

TEST(NpuSamples, GiveEverythingThatIsExpected) {
  SKIP_WITHOUT_SAMPLES();
  const json samples = json::parse(read_file(sample_path("npu/expected.json")));
  ASSERT_THAT(samples, Not(IsEmpty()));
  for (const json& expected : samples) {
    SCOPED_TRACE(text_in(expected["core"]));
    expect_sample(expected);
  }
}

TEST(NpuSamples, GiveTheSameCoresWithoutTheirSectionTable) {
  SKIP_WITHOUT_SAMPLES();
  for (const json& expected : json::parse(read_file(sample_path("npu/expected.json")))) {
    const std::string path = sample_path("npu/" + text_in(expected["core"]));
    if (!path.ends_with(".core")) continue;
    const OpenCore cut(path, {}, std::filesystem::file_size(path) - 100);
    EXPECT_TRUE(cut.crash.cores == OpenCore(path).crash.cores) << path;
    EXPECT_THAT(cut.crash.warnings, Contains(HasSubstr("truncated")));
  }
}

}  // namespace
}  // namespace coretriage::test
