#include "diagnose/scene.h"

#include <algorithm>

#include "diagnose/diagnose.h"
#include "npu/error_bits.h"
#include "support/command.h"

namespace coretriage::test {
namespace {

constexpr std::uint32_t kSceneLine = 20;

Frame scene_frame(const std::string& file) {
  Frame frame;
  frame.file = file;
  frame.line = kSceneLine;
  frame.origin = Origin::user;
  return frame;
}

}  // namespace

Scene::Scene(CrashKind kind, const std::string& chip) {
  crash_.kind = kind;
  crash_.chip = chip;
}

Scene& Scene::core(const std::string& name, const std::vector<std::uint32_t>& errors, Address pc) {
  Unit& unit = crash_.cores.emplace_back();
  unit.name = name;
  unit.raw_pc = unit.pc = pc;
  unit.stop_reason = kUnknownReason;
  unit.frames = {scene_frame("op.cpp")};
  for (const std::uint32_t error : errors) {
    unit.core.error_bits.push_back(npu::error_bit(*npu::find_chip(crash_.chip), error).value());
  }
  if (errors.empty()) return *this;
  unit.core.error_bits.front().deciding = true;
  unit.stop_reason = unit.core.error_bits.front().unit + "_ERROR";
  if (crash_.focus.empty()) {
    crash_.focus = name;
    crash_.stop_reason = unit.stop_reason;
  }
  return *this;
}

Scene& Scene::idle(const std::string& kind, unsigned first, unsigned count) {
  for (unsigned i = first; i < first + count; ++i) core(kind + std::to_string(i));
  return *this;
}

Scene& Scene::kernel(const std::string& name) {
  crash_.kernel = name;
  return *this;
}

Scene& Scene::source(const std::vector<std::string>& lines) {
  crash_.user_frame = scene_frame("op.cpp");
  crash_.excerpt = Excerpt{kSceneLine, lines};
  return *this;
}

Scene& Scene::event(LogEventKind kind, const std::string& text) {
  if (!crash_.log.first_error) crash_.log.first_error = kind;
  crash_.log.events.push_back({kind, text});
  return *this;
}

Scene& Scene::record(const std::string& kind, const std::string& space, const std::string& file) {
  SanitizerRecord& added = crash_.records.emplace_back();
  added.kind = kind;
  added.space = space;
  added.count = 1;
  added.serial = crash_.records.size();
  if (!file.empty()) added.frames = {scene_frame(file)};
  crash_.counts.emplace_back(kind, 1);
  return *this;
}

Scene& Scene::race(const std::string& first_block, const std::string& second_block) {
  record("data_race");
  auto& accesses = crash_.records.back().accesses;
  accesses.resize(2);
  accesses[0].pipe = "PIPE_MTE2";
  accesses[0].blocks = first_block;
  accesses[1].pipe = "PIPE_V";
  accesses[1].blocks = second_block;
  return *this;
}

Scene& Scene::tensor(const std::string& role, std::uint64_t bytes, const std::function<void(Tensor&)>& change) {
  const auto index = std::ranges::count(crash_.tensors, role, &Tensor::role);
  Tensor& added = crash_.tensors.emplace_back();
  added.role = role;
  added.index = static_cast<std::uint32_t>(index);
  added.address = 0x5000;
  added.bytes = bytes;
  added.dtype_source = "header";
  if (change) change(added);
  return *this;
}

Scene& Scene::with(const std::function<void(Crash&)>& change) {
  change(crash_);
  return *this;
}

Crash Scene::diagnosed() const {
  Crash crash = crash_;
  diagnose::diagnose(crash);
  return crash;
}

std::vector<std::string> Scene::ids() const { return finding_ids(diagnosed()); }

std::vector<std::string> Scene::causes() const {
  Crash crash = diagnosed();
  std::erase_if(crash.findings, [](const Finding& finding) { return finding.role > FindingRole::consequence; });
  return finding_ids(crash);
}

std::optional<Finding> Scene::finding(const std::string& id) const {
  const Crash crash = diagnosed();
  const auto found = std::ranges::find(crash.findings, id, &Finding::id);
  return found == crash.findings.end() ? std::nullopt : std::optional(*found);
}

}  // namespace coretriage::test
