#include "diagnose/device/cores.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "model/text.h"

namespace coretriage::diagnose {
namespace {

bool has_own_error(const Unit& core) { return !core.core.error_bits.empty(); }

/// "aiv42" is ("aiv", 42).
std::pair<std::string, std::uint64_t> kind_and_number(std::string_view name) {
  const auto digits = std::min(name.find_first_of("0123456789"), name.size());
  return {std::string(name.substr(0, digits)), parse_number(name.substr(digits)).value_or(0)};
}

}  // namespace

bool is_host_crash(const Crash& crash) {
  return crash.kind == CrashKind::host_core || crash.kind == CrashKind::stackcore || crash.kind == CrashKind::backtrace;
}

bool has_error_bits(const Crash& crash) { return std::ranges::any_of(crash.cores, has_own_error); }

bool error_bits_known(const Crash& crash) {
  const bool lost_in_log = crash.log.error_bits_incomplete && crash.kind != CrashKind::npu_core;
  return !lost_in_log &&
         std::ranges::none_of(crash.cores, [](const Unit& core) { return core.core.registers_missing; });
}

Cores failing_cores(const Crash& crash) {
  Cores cores;
  for (const Unit& core : crash.cores) {
    if (has_own_error(core)) cores.push_back(&core);
  }
  return cores;
}

const Unit* leading_core(const Crash& crash) {
  if (crash.cores.empty()) return nullptr;
  const auto focus = std::ranges::find(crash.cores, crash.focus, &Unit::name);
  if (focus != crash.cores.end() && has_own_error(*focus)) return &*focus;
  const auto failing = std::ranges::find_if(crash.cores, has_own_error);
  if (failing != crash.cores.end()) return &*failing;
  return focus != crash.cores.end() ? &*focus : &crash.cores.front();
}

bool is_vector_core(const Unit& core) { return core.name.starts_with("aiv"); }

std::string core_names(const Cores& cores) {
  std::vector<std::pair<std::string, std::uint64_t>> names;
  for (const Unit* core : cores) names.push_back(kind_and_number(core->name));
  std::ranges::sort(names);
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < names.size(); first = ++last) {
    const std::string& kind = names[first].first;
    while (last + 1 < names.size() && names[last + 1].first == kind &&
           names[last + 1].second - names[last].second <= 1) {
      ++last;
    }
    runs.push_back(fmt::format("{}{}", kind, names[first].second));
    if (names[last] != names[first]) runs.back() += fmt::format("-{}", names[last].second);
  }
  return join(runs, ", ");
}

std::string source_position(const std::vector<Frame>& frames) {
  auto frame = std::ranges::find_if(frames, [](const Frame& f) { return f.user() && f.line != 0; });
  if (frame == frames.end()) frame = std::ranges::find_if(frames, [](const Frame& f) { return f.line != 0; });
  return frame == frames.end() ? "" : fmt::format("{}:{}", base_name(frame->file), frame->line);
}

}  // namespace coretriage::diagnose
