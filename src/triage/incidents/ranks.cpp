#include "triage/incidents/ranks.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string_view>
#include <tuple>

#include "logs/timestamp.h"
#include "model/optionals.h"

namespace coretriage::pipeline {
namespace {

// Ranks run in step, so one bug strikes them within moments of each other.
constexpr std::int64_t kSameStepSeconds = 120;
// HCCL waits for half an hour by default, and large jobs raise that to hours.
constexpr std::int64_t kLongestWaitSeconds = 6 * std::int64_t{3600};
constexpr std::size_t kMaxNamedPeers = 8;

bool only_waited(const Crash& crash) { return crash.log.first_error == LogEventKind::collective_timeout; }

bool are_other_ranks(const Crash& first, const Crash& second) {
  if (first.rank && second.rank) return first.rank != second.rank;
  if (equal_and_known(first.pid, second.pid)) return false;
  return differ(first.device, second.device) || differ(first.log.physical_device, second.log.physical_device);
}

bool may_have_stalled(const Crash& failed, const Crash& waiting) {
  return are_other_ranks(failed, waiting) ||
         (!equal_and_known(failed.rank, waiting.rank) && !equal_and_known(failed.device, waiting.device) &&
          !equal_and_known(failed.log.physical_device, waiting.log.physical_device));
}

PeerFailure as_peer(const Crash& crash) {
  return {crash.source, crash.time,        crash.rank,   crash.device,
          crash.pid,    crash.stop_reason, crash.kernel, crash.error_code};
}

struct Moment {
  std::optional<std::int64_t> second;
  std::size_t index = 0;
};

/// Those without a time come first.
std::vector<Moment> in_order_of_time(const std::vector<Crash>& crashes) {
  std::vector<Moment> moments;
  for (std::size_t index = 0; index < crashes.size(); ++index) {
    const Crash& crash = crashes[index];
    // Without a log, a rank, or a device and a time, nothing says that two crashes are of one job.
    const bool has_log = crash.log.first_error && crash.kind != CrashKind::blackbox;
    const bool is_dated_file = crash.kind != CrashKind::blackbox && crash.device && !crash.time.empty();
    if (has_log || crash.rank || is_dated_file) moments.push_back({logs::seconds_of(crash.time), index});
  }
  std::ranges::stable_sort(moments, {}, [&](const Moment& moment) {
    const Crash& crash = crashes[moment.index];
    return std::tuple(moment.second, std::string_view(crash.time), std::string_view(crash.source));
  });
  return moments;
}

/// The last of `leaders` that failed before a rank gave up waiting. Without times, only a lone one is certain.
std::optional<std::size_t> awaited_failure(const std::vector<Moment>& leaders, const Moment& waiting,
                                           const std::vector<Crash>& crashes) {
  const Crash& crash = crashes[waiting.index];
  if (leaders.empty()) return std::nullopt;
  if (waiting.second) {
    const auto later =
        std::ranges::upper_bound(leaders, std::optional(*waiting.second + kSameStepSeconds), {}, &Moment::second);
    if (later == leaders.begin()) return std::nullopt;
    const Moment& leader = *(later - 1);
    if (leader.second) {
      const bool in_time = *waiting.second - *leader.second <= kLongestWaitSeconds;
      return in_time && may_have_stalled(crashes[leader.index], crash) ? std::optional(leader.index) : std::nullopt;
    }
  }
  const Crash& failed = crashes[leaders.front().index];
  const bool is_certain = leaders.size() == 1 && (are_other_ranks(failed, crash) ||
                                                  (failed.source == crash.source && may_have_stalled(failed, crash)));
  return is_certain ? std::optional(leaders.front().index) : std::nullopt;
}

}  // namespace

std::vector<std::size_t> relate_ranks(std::vector<Crash>& crashes) {
  std::vector<std::size_t> firsts(crashes.size());
  std::iota(firsts.begin(), firsts.end(), 0);
  const auto follow = [&](std::size_t first, std::size_t later) {
    firsts[later] = first;
    crashes[later].log.first_failure = as_peer(crashes[first]);
    crashes[later].log.consequence = only_waited(crashes[later]);
    LogFacts& log = crashes[first].log;
    if (++log.later_failure_count <= kMaxNamedPeers) log.later_failures.push_back(as_peer(crashes[later]));
  };

  const std::vector<Moment> moments = in_order_of_time(crashes);
  std::vector<Moment> leaders;
  for (const Moment& moment : moments) {
    if (only_waited(crashes[moment.index])) continue;
    const Moment leader = leaders.empty() ? Moment{} : leaders.back();
    const bool same_step = leader.second && moment.second && *moment.second - *leader.second <= kSameStepSeconds;
    if (same_step && are_other_ranks(crashes[leader.index], crashes[moment.index])) {
      follow(leader.index, moment.index);
    } else if (!same_step || !equal_and_known(crashes[leader.index].pid, crashes[moment.index].pid)) {
      leaders.push_back(moment);
    }
  }
  for (const Moment& moment : moments) {
    if (!only_waited(crashes[moment.index])) continue;
    if (const auto first = awaited_failure(leaders, moment, crashes)) follow(*first, moment.index);
  }
  return firsts;
}

}  // namespace coretriage::pipeline
