#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "demo.h"

namespace coretriage::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::SizeIs;

void expect_refusal(const std::string& script, const std::string& name, const std::string& cause) {
  const Outcome outcome = shell(script);
  EXPECT_EQ(outcome.status, 2) << script;
  EXPECT_THAT(outcome.err, AllOf(HasSubstr(name), HasSubstr(cause))) << script;
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
}

TEST(Inputs, WhatIsNoCoreGetsOneLineAndExit2) {
  expect_refusal("coretriage gone.core", "gone.core", "No such file");
  expect_refusal("touch empty.core; coretriage empty.core", "empty.core", "empty");
  expect_refusal("echo words > text.core; coretriage text.core", "text.core", "not a core");
  expect_refusal("printf '\\211PNG\\0\\0\\1\\2\\0\\3' > photo; coretriage photo", "photo", "not a core");
  expect_refusal("coretriage /bin/true", "/bin/true", "not a core");
  expect_refusal("coretriage /dev/zero", "/dev/zero", "device");
  expect_refusal("mkfifo idle; coretriage idle", "idle", "empty");
  expect_refusal("ln -s loop loop; coretriage loop", "loop", "symbolic links");
  expect_refusal("coretriage -", "-", "empty");
}

TEST(Inputs, WrongUsageGetsOneLineAndExit2) {
  copy_demo_core("a.core");
  expect_refusal("coretriage", "usage", "--help");
  expect_refusal("coretriage --colour a.core", "--colour", "--help");
  expect_refusal("coretriage --format yaml a.core", "yaml", "json");
  expect_refusal("coretriage --memory ub:12 a.core", "ub:12", "SPACE:ADDR:LEN");
  expect_refusal("coretriage --sysroot nowhere a.core", "nowhere", "no such folder");
  expect_refusal("coretriage --core aiv99 a.core", "aiv99", "aiv0");
  expect_refusal("coretriage --frame 99 a.core", "99", "frames");
}

TEST(Inputs, AFolderSkipsWhatIsUnrelatedButNotABrokenCore) {
  copy_demo_core("job/算子 [1,2].core");
  must("cd job; echo notes > notes.txt; touch empty.log .keep core.77; cp /bin/true app; mkfifo pipe; ln -s . self");
  std::map<std::string, InputStatus> statuses;
  const Report report = triage({"job"});
  for (const InputResult& input : report.inputs) statuses[input.source] = input.status;
  EXPECT_EQ(statuses, (std::map<std::string, InputStatus>{{"job/.keep", InputStatus::skipped},
                                                          {"job/app", InputStatus::used},
                                                          {"job/core.77", InputStatus::unreadable},
                                                          {"job/empty.log", InputStatus::clean},
                                                          {"job/notes.txt", InputStatus::skipped},
                                                          {"job/pipe", InputStatus::skipped},
                                                          {"job/算子 [1,2].core", InputStatus::crash}}));
  EXPECT_THAT(report.crashes, SizeIs(1));
  EXPECT_EQ(shell("coretriage job").status, 2);
  EXPECT_EQ(shell("rm job/core.77 job/*.core; coretriage --fail-on any job").status, 0);
}

TEST(Inputs, PipesAndArchivesGiveTheSameCrash) {
  copy_demo_core("job/a.core");
  const Signature expected = triage_one({"job/a.core"}).signature;
  must("tar czf job.tar.gz job; zip -qr job.zip job; zstd -q job/a.core -o a.core.zst");
  EXPECT_EQ(triage_one({"job.tar.gz"}).source, "job.tar.gz/job/a.core");
  for (const char* command : {"coretriage job.tar.gz", "coretriage job.zip", "coretriage a.core.zst",
                              "cat job/a.core | coretriage -", "coretriage <(cat job.tar.gz)"}) {
    EXPECT_THAT(must(command), HasSubstr(expected.id)) << command;
  }
}

TEST(Inputs, ACutCompressedLogIsNoPass) {
  expect_refusal("seq 200000 | gzip | head -c 9000 > job.log.gz; coretriage --fail-on any job.log.gz", "job.log.gz",
                 "cut");
}

TEST(Focus, MovesWithoutChangingTheDiagnosis) {
  const Crash plain = triage_one({demo_core()});
  const Crash moved = triage_one({demo_core(), "--core", "aiv0", "--frame", "0", "--registers"});
  EXPECT_NE(plain.focus, "aiv0");
  EXPECT_EQ(moved.focus, "aiv0");
  EXPECT_NE(moved.user_frame, plain.user_frame);
  EXPECT_FALSE(moved.find_unit("aiv0")->registers.empty());
  EXPECT_EQ(moved.findings, plain.findings);
  EXPECT_EQ(moved.signature, plain.signature);
}

}  // namespace
}  // namespace coretriage::test
