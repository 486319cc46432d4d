#include "triage/incidents/last_words.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "model/run_output.h"
#include "model/text.h"

namespace coretriage::pipeline {
namespace {

using Cores = std::vector<Crash*>;

bool has_no_stack(const Crash& crash) {
  return std::ranges::all_of(crash.threads, [](const Unit& thread) { return thread.frames.empty(); });
}

/// Where the cores are, if the log is the output of a command under `run`.
std::optional<std::string> artifacts_folder_of(const std::string& log) {
  const std::string folder = directory_of(log);
  const bool of_run = is_any_of(base_name(log), {kMergedOutputName, kStandardOutputName, kStandardErrorName}) &&
                      base_name(folder).starts_with(kRunFolderPrefix);
  return of_run ? std::optional(directory_of(folder)) : std::nullopt;
}

/// The core that a text speaks of, among those with its signal, or null.
Crash* core_behind(const Crash& text, const Cores& cores) {
  const auto artifacts = artifacts_folder_of(text.source);
  if (!artifacts && (cores.size() != 1 || !has_no_stack(text))) return nullptr;
  const auto found = std::ranges::find_if(cores, [&](const Crash* core) {
    // A process dies once, so a second notice in one text is of another.
    return std::ranges::count(core->sources, text.source) == 0 &&
           (!artifacts || directory_of(core->source) == *artifacts);
  });
  return found == cores.end() ? nullptr : *found;
}

}  // namespace

void merge_last_words(std::vector<Crash>& crashes) {
  std::map<std::pair<std::string, std::optional<std::int64_t>>, Cores> cores;
  for (Crash& crash : crashes) {
    if (crash.kind != CrashKind::host_core) continue;
    for (const std::string& signal : std::set{crash.stop_reason, crash.host.final_signal}) {
      if (signal.empty()) continue;
      cores[{signal, std::nullopt}].push_back(&crash);
      if (crash.pid) cores[{signal, crash.pid}].push_back(&crash);
    }
  }
  for (Crash& crash : crashes) {
    const auto found = crash.kind == CrashKind::backtrace ? cores.find({crash.stop_reason, crash.pid}) : cores.end();
    Crash* const core = found == cores.end() ? nullptr : core_behind(crash, found->second);
    if (core == nullptr) continue;
    std::vector<std::string>& sources = core->sources;
    sources.insert(std::upper_bound(sources.begin() + 1, sources.end(), crash.source), crash.source);
    crash.log.evidence_only = true;
  }
  std::erase_if(crashes, [](const Crash& crash) { return crash.log.evidence_only; });
}

}  // namespace coretriage::pipeline
