#include "triage/incidents/pairing.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "triage/incidents/identity.h"

namespace coretriage::pipeline {
namespace {

/// Two identities that may be of one failure, by their places in the ranking.
struct Match {
  Bond bond = Bond::none;
  std::size_t shared_path = 0;  ///< Nodes repeat each other's ids, but each has its own folder.
  std::int64_t seconds = 0;
  std::size_t first = 0;
  std::size_t second = 0;

  bool operator==(const Match&) const = default;
  [[nodiscard]] auto preference() const {
    return std::tuple(-static_cast<int>(bond), seconds / 10, ~shared_path, seconds, first, second);
  }
};

std::size_t shared_folders(const std::string& first, const std::string& second) {
  return static_cast<std::size_t>(std::count(first.begin(), std::ranges::mismatch(first, second).in1, '/'));
}

// A total order that owes nothing to the order of the inputs: crashes of one source keep the order of their reader.
std::vector<Identity> ranked_identities(const std::vector<Crash>& crashes) {
  std::vector<Identity> identities;
  for (const Crash& crash : crashes) {
    if (const auto identity = identity_of(crash)) identities.push_back(*identity);
  }
  const auto rank = [](const Identity& identity) {
    const Crash& crash = *identity.crash;
    return std::tuple(identity.witness, crash.log.error_bits_incomplete, ~crash.cores.size(), crash.kernel.empty(),
                      std::string_view(crash.source));
  };
  std::ranges::stable_sort(identities, {}, rank);
  return identities;
}

void match_neighbours(const std::vector<Identity>& identities, std::vector<std::size_t>& places,
                      std::vector<Match>& matches) {
  std::ranges::stable_sort(places, {}, [&](std::size_t place) { return identities[place].second; });
  for (std::size_t left = 0; left < places.size(); ++left) {
    for (std::size_t right = left + 1; right < std::min(places.size(), left + 1 + kMaxPairingNeighbours); ++right) {
      const auto [first, second] = std::minmax(places[left], places[right]);
      const Identity& a = identities[first];
      const Identity& b = identities[second];
      if (first == second || contradict(a, b, Bond::named_file)) continue;
      const Bond bond = bond_between(a, b);
      if (bond == Bond::none || contradict(a, b, bond)) continue;
      matches.push_back({bond, shared_folders(a.crash->source, b.crash->source), seconds_apart(a, b), first, second});
    }
  }
}

std::vector<Match> best_matches_first(const std::vector<Identity>& identities) {
  std::map<std::string, std::vector<std::size_t>> by_point;
  for (std::size_t place = 0; place < identities.size(); ++place) {
    for (std::string& point : meeting_points(identities[place])) by_point[std::move(point)].push_back(place);
  }
  std::vector<Match> matches;
  for (auto& [point, places] : by_point) match_neighbours(identities, places, matches);
  std::ranges::sort(matches, {}, &Match::preference);
  matches.erase(std::unique(matches.begin(), matches.end()), matches.end());
  return matches;
}

// Every run of a program has the same ids, so without the time they settle nothing unless there is no other choice.
void drop_ambiguous_matches(std::vector<Match>& matches, std::size_t identity_count) {
  std::vector<std::size_t> choices(identity_count);
  for (const Match& match : matches) {
    if (match.bond != Bond::same_ids_at_other_time) continue;
    ++choices[match.first];
    ++choices[match.second];
  }
  std::erase_if(matches, [&](const Match& match) {
    return match.bond == Bond::same_ids_at_other_time && choices[match.first] + choices[match.second] > 2;
  });
}

}  // namespace

std::vector<Incident> pair_evidence(const std::vector<Crash>& crashes) {
  std::vector<Identity> identities = ranked_identities(crashes);
  std::vector<Match> matches = best_matches_first(identities);
  drop_ambiguous_matches(matches, identities.size());

  // Each identity points to one that tells more, or to itself. A leader holds what all its followers know.
  std::vector<std::size_t> leaders(identities.size());
  std::vector<Incident> incidents(identities.size());
  for (std::size_t place = 0; place < leaders.size(); ++place) leaders[place] = place;
  const auto leader_of = [&](std::size_t place) {
    while (leaders[place] != place) place = leaders[place] = leaders[leaders[place]];
    return place;
  };
  for (const Match& match : matches) {
    const auto [first, second] = std::minmax({leader_of(match.first), leader_of(match.second)});
    if (first == second || contradict(identities[first], identities[second], match.bond)) continue;
    leaders[second] = first;
    identities[first].complete_with(identities[second]);
    incidents[first].times_disagree |= incidents[second].times_disagree || match.bond == Bond::same_ids_at_other_time;
  }

  std::vector<bool> placed(crashes.size());
  for (std::size_t place = 0; place < identities.size(); ++place) {
    const auto index = static_cast<std::size_t>(identities[place].crash - crashes.data());
    incidents[leader_of(place)].members.push_back(index);
    placed[index] = true;
  }
  std::erase_if(incidents, [](const Incident& incident) { return incident.members.empty(); });
  for (std::size_t index = 0; index < crashes.size(); ++index) {
    if (!placed[index]) incidents.push_back({.members = {index}});
  }
  return incidents;
}

}  // namespace coretriage::pipeline
