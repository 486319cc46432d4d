#include "triage/incidents/last_words.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

namespace coretriage::pipeline {
namespace {

bool is_last_words(const Crash& crash) {
  return crash.kind == CrashKind::backtrace &&
         std::ranges::all_of(crash.threads, [](const Unit& thread) { return thread.frames.empty(); });
}

}  // namespace

void merge_last_words(std::vector<Crash>& crashes) {
  std::map<std::pair<std::string, std::optional<std::int64_t>>, std::vector<Crash*>> cores;
  for (Crash& crash : crashes) {
    if (crash.kind != CrashKind::host_core) continue;
    cores[{crash.stop_reason, std::nullopt}].push_back(&crash);
    if (crash.pid) cores[{crash.stop_reason, crash.pid}].push_back(&crash);
  }
  for (Crash& crash : crashes) {
    const auto found = is_last_words(crash) ? cores.find({crash.stop_reason, crash.pid}) : cores.end();
    if (found == cores.end() || found->second.size() != 1) continue;
    // A process dies once, so a second notice in one text is of another.
    std::vector<std::string>& sources = found->second.front()->sources;
    if (std::ranges::count(sources, crash.source) != 0) continue;
    sources.insert(std::upper_bound(sources.begin() + 1, sources.end(), crash.source), crash.source);
    crash.log.evidence_only = true;
  }
  std::erase_if(crashes, [](const Crash& crash) { return crash.log.evidence_only; });
}

}  // namespace coretriage::pipeline
