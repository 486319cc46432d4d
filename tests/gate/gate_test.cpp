#include "coretriage/gate.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <thread>

#include "coretriage/error.h"
#include "gate/grouping.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::ThrowsMessage;

const Signature kParse{"aaaaaaaaaaaa", "SIGSEGV | parse | main"};
const Signature kCopy{"cccccccccccc", "MTE_ERROR mte_bus | Op::operator[] | op"};
const std::string kVersionLine = "# coretriage baseline, version 1\n";

Report report_of(const std::vector<Signature>& signatures) {
  Report report;
  for (const Signature& signature : signatures) {
    report.crashes.push_back(
        {.stop_reason = signature.text.substr(0, signature.text.find(' ')), .signature = signature});
  }
  report.groups = gate::group_crashes(report.crashes);
  return report;
}

Verdict judged(GateOptions options, Report report) { return Gate(std::move(options)).judge(report); }

std::string updated(const std::string& before, const std::vector<Signature>& signatures) {
  const std::string path = write_file(scratch_path("known"), before);
  judged({.baseline = path, .update_baseline = true}, report_of(signatures));
  return read_file(path);
}

TEST(Gate, MatchesEveryKindOfPattern) {
  Report report = report_of({kCopy});
  report.crashes[0].findings = {{.id = "gm-out-of-bounds"}};
  report.crashes[0].cores = {{.stop_reason = "Unknown"}, {.stop_reason = "VEC_ERROR"}};
  report.crashes[0].cores[1].core.error_bits = {{.name = "vec_inf_nan"}};
  for (const std::string& pattern :
       std::vector<std::string>{"any", "gm-out-of-bounds", "MTE_ERROR", "mte_error", "VEC_ERROR", "vec_inf_nan",
                                kCopy.id, kCopy.text, "*| op"}) {
    const Verdict verdict = judged({.fail_on = {"SIGBUS", pattern}}, report);
    EXPECT_EQ(verdict.outcome, Verdict::failed) << pattern;
    EXPECT_THAT(verdict.reasons, ElementsAre(HasSubstr(kCopy.id)));
  }
  for (const char* pattern : {"ub-out-of-bounds", "SIGSEGV", "Unknown", "CUBE_ERROR", "illegal_write", "ccu_div0",
                              "dddddddddddd", "*parse*"}) {
    const Verdict verdict = judged({.fail_on = {pattern}}, report);
    EXPECT_EQ(verdict.outcome, Verdict::passed) << pattern;
    EXPECT_THAT(verdict.warnings, IsEmpty());
  }
}

TEST(Gate, WarnsOfPatternsThatCanNeverMatch) {
  const auto warnings = [](const char* pattern) { return judged({.fail_on = {pattern}}, {}).warnings; };
  EXPECT_THAT(warnings("null-derefrence"), ElementsAre(HasSubstr("did you mean null-dereference?")));
  EXPECT_THAT(warnings("null_dereference"), ElementsAre(HasSubstr("did you mean null-dereference?")));
  EXPECT_THAT(warnings("SIGSEGV,SIGBUS"), ElementsAre(HasSubstr("repeat --fail-on")));
  EXPECT_THAT(warnings("Kernel::CopyIn"), ElementsAre(HasSubstr("'*Kernel::CopyIn*'")));
}

TEST(Gate, FailsOnNewCrashesOnly) {
  const GateOptions options{.fail_on = {"new"}, .baseline = write_file(scratch_path("known"), kParse.id + "\n")};
  EXPECT_EQ(judged(options, report_of({kParse})).outcome, Verdict::passed);
  Report report = report_of({kParse, kCopy});
  EXPECT_THAT(Gate(options).judge(report).reasons, ElementsAre(HasSubstr(kCopy.id)));
  for (const Group& group : report.groups) EXPECT_EQ(group.known, group.signature == kParse);
}

TEST(Gate, LetsNoKnownSanitizerRecordHideANewOne) {
  Report report = report_of({{"dddddddddddd", "illegal_write | fill"}});
  Crash& log = report.crashes[0];
  log.kernel = "fill";
  log.records = {{.kind = "illegal_write"}};
  const GateOptions update{.baseline = scratch_path("known"), .update_baseline = true};
  const GateOptions check{.fail_on = {"new"}, .baseline = update.baseline};
  judged(update, report);

  log.records.push_back({.kind = "memory_leak"});
  log.sanitizer.incomplete = {"The log is cut off"};
  EXPECT_THAT(Gate(check).judge(report).reasons,
              ElementsAre(EndsWith("incomplete | fill"), EndsWith("memory_leak | fill")));
  EXPECT_FALSE(report.groups[0].known);

  judged(update, report);
  EXPECT_EQ(Gate(check).judge(report).outcome, Verdict::passed);
  EXPECT_TRUE(report.groups[0].known);
}

TEST(Gate, NeitherPassesNorUpdatesWhenEvidenceIsLost) {
  Report report = report_of({kParse});
  report.errors = {{"a.core", "cut"}};
  const Verdict verdict = judged({.baseline = scratch_path("known"), .update_baseline = true}, report);
  EXPECT_EQ(verdict.outcome, Verdict::evidence_lost);
  EXPECT_THAT(verdict.warnings, ElementsAre(HasSubstr("was not updated")));
  EXPECT_FALSE(std::filesystem::exists(scratch_path("known")));
}

TEST(Gate, DoesNotPassACoreThatCannotSayWhatFailed) {
  Report report = report_of({{"dddddddddddd", "Unknown | op"}});
  report.crashes[0].kind = CrashKind::npu_core;
  report.crashes[0].cores.resize(2);
  EXPECT_EQ(judged({.fail_on = {"MTE_ERROR"}}, report).outcome, Verdict::passed);
  for (Unit& core : report.crashes[0].cores) core.core.registers_missing = true;
  EXPECT_EQ(judged({.fail_on = {"MTE_ERROR"}}, report).outcome, Verdict::evidence_lost);
  EXPECT_EQ(judged({}, report).outcome, Verdict::passed);
}

TEST(Gate, RefusesOptionsThatCannotWork) {
  EXPECT_THROW(Gate({.fail_on = {"new"}}), Error);
  EXPECT_THROW(Gate({.fail_on = {""}}), Error);
  EXPECT_THROW(Gate({.update_baseline = true}), Error);
  EXPECT_THAT([] { Gate({.baseline = scratch_path("typo")}); },
              ThrowsMessage<Error>(HasSubstr("typo: there is no such")));
  EXPECT_THROW(Gate({.baseline = scratch_path(), .update_baseline = true}), Error);
}

TEST(Baseline, IsVersionedSortedAndUnchangedByASecondUpdate) {
  const std::string text = updated("", {kCopy, kParse});
  EXPECT_THAT(text, StartsWith(kVersionLine));
  EXPECT_THAT(text, EndsWith("\n\n" + kParse.id + "  " + kParse.text + "\n" + kCopy.id + "  " + kCopy.text + "\n"));
  EXPECT_EQ(updated(text, {kParse}), text);
}

TEST(Baseline, KeepsEachCommentWithItsEntry) {
  const std::string opening = "# Team A\n" + kVersionLine + "# Ask before adding.\n\n";
  EXPECT_EQ(updated(opening + "# flaky\ndddddddddddd  d  # since May\nbbbbbbbbbbbb  b\n\n# the end\n", {kParse}),
            opening + "aaaaaaaaaaaa  SIGSEGV | parse | main\nbbbbbbbbbbbb  b\n# flaky\ndddddddddddd  d  # since May\n" +
                "\n# the end\n");
}

TEST(Baseline, KeepsATitleAboveItsVersion) {
  const std::string opening = "Known crashes\n=============\n" + kVersionLine;
  EXPECT_EQ(updated(opening, {kParse}), opening + "\n" + kParse.id + "  " + kParse.text + "\n");
}

TEST(Baseline, JoinsTheLinesThatAUnionMergeDoubled) {
  EXPECT_EQ(updated(kVersionLine + "bbbbbbbbbbbb  b  # ours\n" + kVersionLine + "BBBBBBBBBBBB  b  # theirs\n", {}),
            kVersionLine + "\n# theirs\nbbbbbbbbbbbb  b  # ours\n");
}

TEST(Baseline, ReadsWhatWindowsEditorsSave) {
  const std::string crlf = "# coretriage baseline, version 1\r\n\r\n" + kParse.id + "\r\n";
  std::string utf16 = "\xff\xfe";
  for (const char c : crlf) utf16 += std::string{c, '\0'};
  for (const std::string& text : {crlf, "\xef\xbb\xbf" + crlf, utf16}) {
    const GateOptions options{.fail_on = {"new"}, .baseline = write_file(scratch_path("known"), text)};
    EXPECT_THAT(judged(options, report_of({kParse, kCopy})).reasons, ElementsAre(HasSubstr(kCopy.id)));
  }
  EXPECT_EQ(updated(crlf, {kCopy}), crlf + kCopy.id + "  " + kCopy.text + "\r\n");
}

TEST(Baseline, NamesWhatIsWrongAndLeavesTheFileAlone) {
  for (const auto& [text, cause] :
       Named<std::string>{{kVersionLine + "<<<<<<< HEAD\n", "line 2: a git merge conflict"},
                          {"# coretriage baseline, version 2\n", "upgrade it"},
                          {"Known crashes\n", "line 1: a line must start with a signature id"},
                          {"{\"schema\": 1}\n", "this is JSON"},
                          {std::string("\x7f"
                                       "ELF\2\1\1\0\0\0\0\0",
                                       12),
                           "not text"}}) {
    const std::string before = text;
    EXPECT_THAT([&] { updated(before, {kParse}); }, ThrowsMessage<Error>(HasSubstr(cause)));
    EXPECT_EQ(read_file(scratch_path("known")), before);
  }
}

TEST(Baseline, KeepsWhatParallelWritersAdd) {
  const GateOptions options{.baseline = scratch_path("known"), .update_baseline = true};
  std::vector<Signature> signatures;
  std::vector<std::thread> writers;
  for (long serial = 0; serial < 32; ++serial) {
    signatures.push_back({std::to_string(100'000'000'000 + serial), "SIGSEGV"});
    writers.emplace_back(judged, options, report_of({signatures.back()}));
  }
  for (std::thread& writer : writers) writer.join();
  EXPECT_THAT(judged({.fail_on = {"new"}, .baseline = options.baseline}, report_of(signatures)).reasons, IsEmpty());
}

}  // namespace
}  // namespace coretriage::test
