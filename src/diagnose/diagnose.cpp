#include "diagnose/diagnose.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "diagnose/device/device_rules.h"
#include "diagnose/limit_rules.h"
#include "diagnose/summary.h"

namespace coretriage::diagnose {
namespace {

struct Matched {
  const Rule* rule = nullptr;
  Match match;

  [[nodiscard]] Rank rank() const { return match.rank.value_or(rule->rank); }
  [[nodiscard]] bool is_weak() const { return match.confidence == Confidence::possible; }
};

FindingRole role_of(Rank rank) {
  switch (rank) {
    case Rank::consequence:
      return FindingRole::consequence;
    case Rank::pattern:
      return FindingRole::pattern;
    case Rank::limit:
      return FindingRole::limit;
    default:
      return FindingRole::cause;
  }
}

auto place_in_report(const Matched& matched) {
  return std::tuple(role_of(matched.rank()), matched.is_weak(), matched.rank(), matched.match.order,
                    matched.match.confidence);
}

void drop_last_resorts(std::vector<Matched>& matches) {
  const bool explained = std::ranges::any_of(
      matches, [](const Matched& matched) { return matched.rank() < Rank::last_resort && !matched.is_weak(); });
  if (explained) std::erase_if(matches, [](const Matched& matched) { return matched.rank() == Rank::last_resort; });
}

Finding to_finding(Matched matched) {
  Match& match = matched.match;
  return {.id = std::string(matched.rule->id),
          .confidence = match.confidence,
          .title = match.title.empty() ? std::string(matched.rule->title) : std::move(match.title),
          .evidence = std::move(match.evidence),
          .fix = match.fix.empty() ? std::string(matched.rule->fix) : std::move(match.fix),
          .role = role_of(matched.rank())};
}

}  // namespace

const std::vector<const Rule*>& all_rules() {
  static const auto kRules = [] {
    std::vector<const Rule*> rules;
    for (const auto table : {host_rules(), runtime_rules(), address_rules(), value_rules(), sync_rules(),
                             allocation_rules(), engine_rules(), pattern_rules(), limit_rules()}) {
      for (const Rule& rule : table) rules.push_back(&rule);
    }
    return rules;
  }();
  return kRules;
}

void diagnose(Crash& crash) {
  std::vector<Matched> matches;
  for (const Rule* rule : all_rules()) {
    if (auto match = rule->match(crash)) matches.push_back({rule, std::move(*match)});
  }
  drop_last_resorts(matches);
  std::ranges::stable_sort(matches, {}, place_in_report);

  crash.findings.clear();
  for (Matched& matched : matches) crash.findings.push_back(to_finding(std::move(matched)));
  crash.summary = summary_of(crash);
}

}  // namespace coretriage::diagnose
