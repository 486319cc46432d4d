#include "triage/join.h"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <tuple>
#include <utility>

#include "triage/incidents/last_words.h"
#include "triage/incidents/merging.h"
#include "triage/incidents/pairing.h"
#include "triage/incidents/ranks.h"
#include "triage/incidents/runs.h"

namespace coretriage::pipeline {
namespace {

std::string_view doubt_about(Bond bond) {
  return bond == Bond::only_a_code ? "one log has only an error code; it was joined to the only failure that fits it"
                                   : "the sources agree in their ids, but not in time: they may be of different runs";
}

std::vector<Crash> merge_incidents(std::vector<Crash> crashes) {
  for (Crash& crash : crashes) {
    if (crash.sources.empty()) crash.sources = {crash.source};
  }
  std::vector<Incident> incidents = pair_evidence(crashes);
  // A black box also remembers the failures of earlier jobs, which must not push this one's out of sight.
  std::ranges::sort(incidents, {}, [&](const Incident& incident) {
    const std::size_t index = incident.members.front();
    return std::pair(crashes[index].kind == CrashKind::blackbox, index);
  });
  std::vector<Crash> merged;
  merged.reserve(incidents.size());
  for (const Incident& incident : incidents) {
    if (crashes[incident.members.front()].log.evidence_only) continue;
    Crash& crash = merged.emplace_back(std::move(crashes[incident.members.front()]));
    for (auto member = incident.members.begin() + 1; member != incident.members.end(); ++member) {
      merge_evidence(crash, std::move(crashes[*member]));
    }
    for (const Bond bond : incident.doubtful_bonds) crash.warnings.emplace_back(doubt_about(bond));
  }
  return merged;
}

// A job stands where its earliest crash stood, with its first failure ahead and the ranks that only waited last.
std::vector<Crash> first_failures_ahead(std::vector<Crash> crashes, const std::vector<std::size_t>& firsts) {
  std::vector<std::size_t> order(crashes.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::size_t> place_of_job = order;
  for (const std::size_t index : order) place_of_job[firsts[index]] = std::min(place_of_job[firsts[index]], index);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    const Crash& crash = crashes[index];
    return std::tuple(place_of_job[firsts[index]], firsts[index] != index, crash.log.consequence,
                      std::string_view(crash.time));
  });
  std::vector<Crash> ordered;
  ordered.reserve(crashes.size());
  for (const std::size_t index : order) ordered.push_back(std::move(crashes[index]));
  return ordered;
}

}  // namespace

std::vector<Crash> join_incidents(std::vector<Crash> crashes) {
  crashes = merge_incidents(std::move(crashes));
  merge_last_words(crashes);
  const std::vector<std::size_t> firsts = relate_ranks(crashes);
  relate_runs(crashes);
  return first_failures_ahead(std::move(crashes), firsts);
}

}  // namespace coretriage::pipeline
