#pragma once

// A rule is one small function that looks at a `Crash`, and a row in a table that says what a match means.
// Rules know nothing of each other: the order of findings comes from their ranks alone.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coretriage/model/crash.h"

namespace coretriage::diagnose {

/// Where a finding stands in the report. Within one rank `Match::order` decides, then confidence, then the table.
enum class Rank {
  root,         ///< Says why another finding happened: `datacopy-count-in-bytes`, `acl-finalize-in-destructor`.
  fault,        ///< Says what went wrong: `gm-out-of-bounds`, `null-dereference`.
  wide,         ///< True, but a finding above says more: `crash-during-exit`, `killed-by-signal`.
  last_resort,  ///< Reported only when nothing above is at least likely: `invalid-pointer`.
  consequence,  ///< Follows from another failure.
  pattern,      ///< Qualifies a cause by which cores or runs failed.
  limit,        ///< Says what the evidence lacks.
};

struct Match {
  Confidence confidence = Confidence::possible;
  std::vector<std::string> evidence;  ///< Facts from the input, the most telling first. One line each.
  std::string title = {};             ///< Replaces the rule's, where the evidence allows a sharper one.
  std::string fix = {};               ///< Likewise.
  std::optional<Rank> rank = {};      ///< Likewise.
  std::size_t order = 0;              ///< Among several faults: 0 for the one that the report is about, then 1, 2, ...
};

struct Rule {
  std::string_view id;
  Rank rank;
  /// Runs on every kind of crash, so it must be quick to see that one is not its business.
  std::optional<Match> (*match)(const Crash&);
  std::string_view title;    ///< What happened, as a sentence without a full stop.
  std::string_view meaning;  ///< For `explain`: what it is and what usually causes it.
  std::string_view fix;      ///< What to do, in full sentences.
};

/// The rules for Linux processes, whether they are known from a core or from a pasted backtrace.
[[nodiscard]] std::span<const Rule> host_rules();

}  // namespace coretriage::diagnose
