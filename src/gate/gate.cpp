#include "coretriage/gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "coretriage/error.h"
#include "gate/baseline_file.h"
#include "gate/patterns.h"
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
  signatures.reserve(report.groups.size());
  for (const Group& group : report.groups) signatures.push_back(group.signature);
  verdict.notes.push_back(
      fmt::format("{}: {} added", path, counted(gate::extend_baseline(path, signatures), "signature")));
}

/// For each signature that fails the gate, the first pattern that it fails.
std::map<std::string, std::string> failed_patterns(const std::vector<std::string>& patterns, const Report& report,
                                                   const gate::Baseline& baseline, Verdict& verdict) {
  std::map<std::string, std::string> failed;
  for (const std::string& pattern : patterns) {
    bool used = pattern == kAnyCrash || pattern == kNewCrash;
    for (const Crash& crash : report.crashes) {
      const bool fails = pattern == kNewCrash ? !baseline.knows(crash.signature.id)
                                              : pattern == kAnyCrash || gate::matches_pattern(pattern, crash);
      if (fails) failed.try_emplace(crash.signature.id, pattern);
      used = used || fails;
    }
    if (auto doubt = used ? std::nullopt : gate::doubt_about_pattern(pattern)) verdict.warnings.push_back(*doubt);
  }
  return failed;
}

/// An NPU core that has lost its error registers might have matched any pattern.
bool hides_its_fault(const Crash& crash) {
  return crash.kind == CrashKind::npu_core && crash.stop_reason == kUnknownReason &&
         std::ranges::all_of(crash.cores, [](const Unit& core) { return core.core.registers_missing; });
}

void refuse_undecidable(const std::vector<std::string>& patterns, const Report& report, Verdict& verdict) {
  if (std::ranges::all_of(patterns, [](const std::string& pattern) { return pattern == kNewCrash; })) return;
  for (const Crash& crash : report.crashes) {
    if (!hides_its_fault(crash)) continue;
    verdict.outcome = Verdict::evidence_lost;
    verdict.warnings.push_back(crash.source + ": the error registers are missing, so --fail-on cannot be decided");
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
  const auto failed = failed_patterns(options_.fail_on, report, baseline, verdict);
  for (Group& group : report.groups) {
    group.known = baseline.knows(group.signature.id);
    if (const auto pattern = failed.find(group.signature.id); pattern != failed.end()) {
      verdict.reasons.push_back(
          fmt::format("--fail-on {}: {}  {}", pattern->second, group.signature.id, group.signature.text));
    }
  }
  if (failed.empty()) {
    refuse_undecidable(options_.fail_on, report, verdict);
  } else {
    verdict.outcome = Verdict::failed;
  }
  if (!report.errors.empty()) verdict.outcome = Verdict::evidence_lost;
  return verdict;
}

}  // namespace coretriage
