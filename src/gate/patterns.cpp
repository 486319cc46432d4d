#include "gate/patterns.h"

#include <fmt/core.h>

#include <algorithm>

#include "coretriage/explain.h"
#include "gate/signature.h"
#include "model/log_fields.h"
#include "model/text.h"

namespace coretriage::gate {
namespace {

/// Every core and every sanitizer record counts, not only the one in the headline.
std::vector<std::string> stop_reasons_of(const Crash& crash) {
  const std::string& text = crash.signature.text;
  std::vector<std::string> reasons{crash.stop_reason, text.substr(0, text.find(' '))};
  for (const Unit& core : crash.cores) {
    if (core.stop_reason != kUnknownReason) reasons.push_back(core.stop_reason);
  }
  for (const auto& [kind, count] : crash.counts) reasons.push_back(kind);
  return reasons;
}

bool is_possible_stop_reason(const std::string& word) {
  const auto events = names(LogEventKind{});
  if (is_any_of(word, {"deadlock", "timeout", "snapshot", "unknown", "incomplete"}) ||
      std::ranges::find(events, word) != events.end()) {
    return true;
  }
  return std::ranges::any_of(explain(word), [&](const Explanation& meaning) {
    return to_lower(meaning.term) == word && contains_any(meaning.kind, {"stop reason", "signal", "record"});
  });
}

}  // namespace

bool matches_pattern(const std::string& pattern, const Crash& crash) {
  const std::string word = to_lower(pattern);
  return word == crash.signature.id || pattern == crash.signature.text || matches_glob(pattern, crash.signature.text) ||
         std::ranges::find(crash.findings, word, &Finding::id) != crash.findings.end() ||
         std::ranges::any_of(stop_reasons_of(crash),
                             [&](const std::string& reason) { return to_lower(reason) == word; });
}

std::optional<std::string> doubt_about_pattern(const std::string& pattern) {
  const std::string word = to_lower(pattern);
  if (looks_like_signature_id(word) || contains_any(word, {"*", "?", "[", " | "})) return std::nullopt;
  const std::vector<std::string> ids = known_finding_ids();
  if (std::ranges::find(ids, word) != ids.end() || is_possible_stop_reason(word)) return std::nullopt;

  std::string warning = fmt::format("--fail-on {}: this is no finding id, stop reason or signature id", pattern);
  if (contains(word, ",")) return warning + "; repeat --fail-on for each pattern";
  std::vector<std::string> similar = similar_terms(word);
  std::erase_if(similar, [&](const std::string& term) { return to_lower(term) == word; });
  if (!similar.empty()) return fmt::format("{}; did you mean {}?", warning, similar.front());
  return fmt::format("{}; to match part of a signature's text, write '*{}*'", warning, pattern);
}

}  // namespace coretriage::gate
