#include "coretriage/gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "coretriage/error.h"
#include "gate/baseline_file.h"
#include "gate/patterns.h"
#include "gate/signature.h"
#include "io/files.h"
#include "model/text.h"

namespace coretriage {
namespace {

constexpr std::string_view kAnyCrash = "any";
constexpr std::string_view kNewCrash = "new";

gate::Baseline current_baseline(const GateOptions& options) {
  const bool yet_to_be_made =
      options.update_baseline && io::Files().status(options.baseline).type == io::FileType::missing;
  return options.baseline.empty() || yet_to_be_made ? gate::Baseline() : gate::load_baseline(options.baseline);
}

void update_baseline(const std::string& path, const Report& report, Verdict& verdict) {
  if (!report.errors.empty()) {
    verdict.warnings.push_back(
        fmt::format("{} was not updated, since {} could not be read", path, counted(report.errors.size(), "input")));
    return;
  }
  std::vector<Signature> signatures;
  for (const Crash& crash : report.crashes) {
    std::ranges::move(gate::signatures_within(crash), std::back_inserter(signatures));
  }
  verdict.notes.push_back(
      fmt::format("{}: {} added", path, counted(gate::extend_baseline(path, signatures), "signature")));
}

/// The signatures within the crash that fail the pattern.
std::vector<Signature> failing_signatures(const std::string& pattern, const Crash& crash,
                                          const gate::Baseline& baseline) {
  if (pattern == kAnyCrash) return {crash.signature};
  std::vector<Signature> signatures = gate::signatures_within(crash);
  std::erase_if(signatures, [&](const Signature& signature) {
    return pattern == kNewCrash ? baseline.knows(signature.id) : !gate::matches_signature(pattern, signature);
  });
  if (signatures.empty() && gate::matches_fault(pattern, crash)) return {crash.signature};
  return signatures;
}

/// Gives each signature that fails the gate one reason: the first pattern that it fails.
void apply_patterns(const std::vector<std::string>& patterns, const Report& report, const gate::Baseline& baseline,
                    Verdict& verdict) {
  std::map<std::string, std::string> reasons;
  for (const std::string& pattern : patterns) {
    bool used = pattern == kAnyCrash || pattern == kNewCrash;
    for (const Crash& crash : report.crashes) {
      for (const Signature& signature : failing_signatures(pattern, crash, baseline)) {
        reasons.try_emplace(signature.text, fmt::format("--fail-on {}: {}  {}", pattern, signature.id, signature.text));
        used = true;
      }
    }
    if (auto doubt = used ? std::nullopt : gate::doubt_about_pattern(pattern)) verdict.warnings.push_back(*doubt);
  }
  for (auto& [text, reason] : reasons) verdict.reasons.push_back(std::move(reason));
}

/// A group is known only if every bug within each of its crashes is.
void mark_known_groups(Report& report, const gate::Baseline& baseline) {
  std::set<std::string_view> with_news;
  for (const Crash& crash : report.crashes) {
    if (!failing_signatures(std::string(kNewCrash), crash, baseline).empty()) with_news.insert(crash.signature.id);
  }
  for (Group& group : report.groups) group.known = !with_news.contains(group.signature.id);
}

void refuse_undecidable(const std::vector<std::string>& patterns, const Report& report, Verdict& verdict) {
  for (const Crash& crash : report.crashes) {
    for (const std::string& pattern : patterns) {
      const auto loss = pattern == kNewCrash ? std::nullopt : gate::why_undecidable(pattern, crash);
      if (!loss) continue;
      verdict.outcome = Verdict::evidence_lost;
      verdict.warnings.push_back(
          fmt::format("{}: {}, so --fail-on {} cannot be decided", crash.source, *loss, pattern));
      break;
    }
  }
}

}  // namespace

Gate::Gate(GateOptions options) : options_(std::move(options)) {
  for (const std::string& pattern : options_.fail_on) {
    if (trim(pattern).empty()) throw Error("--fail-on got an empty pattern, which would never fail");
    if (pattern == kNewCrash && options_.baseline.empty()) throw Error("--fail-on new needs --baseline FILE");
  }
  if (options_.update_baseline && options_.baseline.empty()) throw Error("--update-baseline needs --baseline FILE");
  current_baseline(options_);
}

Verdict Gate::judge(Report& report) const {
  Verdict verdict;
  if (options_.update_baseline) update_baseline(options_.baseline, report, verdict);
  const gate::Baseline baseline = current_baseline(options_);
  mark_known_groups(report, baseline);
  apply_patterns(options_.fail_on, report, baseline, verdict);
  if (verdict.reasons.empty()) {
    refuse_undecidable(options_.fail_on, report, verdict);
  } else {
    verdict.outcome = Verdict::failed;
  }
  if (!report.errors.empty()) verdict.outcome = Verdict::evidence_lost;
  return verdict;
}

}  // namespace coretriage
