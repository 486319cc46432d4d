#include "diagnose/device/cores.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/core_names.h"
#include "model/text.h"

namespace coretriage::diagnose {
namespace {

bool has_own_error(const Unit& core) { return !core.core.error_bits.empty(); }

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

std::string core_names(const Cores& cores) { return join(core_ranges(cores), ", "); }

std::string source_position(const std::vector<Frame>& frames) {
  auto frame = std::ranges::find_if(frames, [](const Frame& f) { return f.user() && f.line != 0; });
  if (frame == frames.end()) frame = std::ranges::find_if(frames, [](const Frame& f) { return f.line != 0; });
  return frame == frames.end() ? "" : fmt::format("{}:{}", base_name(frame->file), frame->line);
}

}  // namespace coretriage::diagnose
