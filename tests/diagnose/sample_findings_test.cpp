#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "support/command.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

using Ids = std::set<std::string>;

/// Patterns and limits are labelled only where a sample is about them, so others may come too.
void expect_findings(const Report& report, const Ids& wanted) {
  Ids found;
  for (const Crash& crash : report.crashes) {
    for (const Finding& finding : crash.findings) {
      if (finding.role <= FindingRole::consequence || wanted.contains(finding.id)) found.insert(finding.id);
    }
  }
  EXPECT_EQ(found, wanted);
}

TEST(SampleFindings, OfLogsAreTheLabelledOnes) {
  SKIP_WITHOUT_SAMPLES();
  for (const auto& sample : nlohmann::json::parse(read_file(sample_path("logs/expected.json")))) {
    const std::string file = sample.at("file");
    SCOPED_TRACE(file);
    expect_findings(triage({sample_path("logs/" + file)}), sample.at("findings").get<Ids>());
  }
}

TEST(SampleFindings, OfCoresFitTheirScenes) {
  SKIP_WITHOUT_SAMPLES();
  const std::map<std::string, Ids> scenes{
      {"add_custom", {"gm-out-of-bounds", "all-cores-same-pc", "only-edge-cores", "bystander-core"}},
      {"add_first_core", {"ub-out-of-bounds", "only-edge-cores"}},
      {"add_tail_block", {"gm-out-of-bounds", "only-edge-cores"}},
      {"add_all_cores", {"illegal-instruction-parameter", "all-cores-same-pc"}},
      {"add_two_units", {"ub-out-of-bounds"}},
      {"add_nan", {"invalid-float-input"}},
      {"add_no_debug", {"gm-out-of-bounds", "missing-debug-info"}},
      {"add_no_name", {"misaligned-access"}},
      {"add_wild_pc", {"kernel-stack-overflow"}},
      {"add_950_mte", {"gm-out-of-bounds"}},
      {"matmul_fixp_error", {"gm-out-of-bounds", "cube-buffer-out-of-bounds"}},
      {"matmul_950_l1", {"cube-buffer-out-of-bounds"}},
      {"gather_ccu_error", {"kernel-divide-by-zero"}},
      {"gather_bad_index", {"index-out-of-range", "gm-out-of-bounds"}},
      {"mix_both_error", {"l0c-conflict", "gm-out-of-bounds"}},
      {"mix_hang", {"kernel-deadlock"}},
  };
  for (const auto& [name, wanted] : scenes) {
    SCOPED_TRACE(name);
    expect_findings(triage({sample_path("npu/" + name + ".core")}), wanted);
  }
}

TEST(SampleFindings, OfExceptionDumpsNameTheElements) {
  SKIP_WITHOUT_SAMPLES();
  const auto first_finding = [](const std::string& device) {
    return triage_one({sample_path("exception-dump/extra-info/data-dump/" + device)}).findings.at(0);
  };
  using testing::Contains;
  using testing::HasSubstr;
  EXPECT_THAT(first_finding("0").evidence, Contains(HasSubstr("50 at element 7, 70001 at element 9")));
  EXPECT_THAT(first_finding("1").evidence, Contains(HasSubstr("holds 2 NaN")));
  EXPECT_THAT(first_finding("2").evidence, Contains(HasSubstr("Input 1 is all zero")));
  EXPECT_THAT(first_finding("3").evidence, Contains(HasSubstr("Input 2 holds 1 NaN")));
}

}  // namespace
}  // namespace coretriage::test
