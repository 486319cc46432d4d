#include <gmock/gmock.h>

#include "capture/run_support.h"
#include "support/command.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

const std::string kAwaitReady = "until [ -e ready ]; do sleep 0.01; done; ";

TEST(RunStreams, PassesInputOutputAndStatusThrough) {
  const Outcome outcome = shell("coretriage run -- sh -c 'cat; echo problem >&2; exit 7'", "typed\n");
  EXPECT_EQ(outcome.out, "typed\n");
  EXPECT_EQ(outcome.err, "problem\n");
  EXPECT_EQ(outcome.status, 7);
}

TEST(RunStreams, PassesBinaryOutputThroughAndTakesItForNoEvidence) {
  EXPECT_NO_THROW(
      must("head -c 3000000 /dev/urandom >noise; for file in noise /bin/sh; do "
           "coretriage run -- cat $file >copy; cmp $file copy; done"));
}

TEST(RunStreams, KeepsTheOrderOfStreamsThatLeadToOnePlace) {
  EXPECT_EQ(must("coretriage run -- sh -c 'for i in $(seq 200); do echo $i >&$((i % 2 + 1)); done' 2>&1"),
            must("seq 200"));
}

TEST(RunStreams, GivesTheCommandAClosedPipeAndClosedStreams) {
  EXPECT_EQ(must("coretriage run -- yes | head -1; echo ${PIPESTATUS[0]}"), "y\n141\n");
  EXPECT_EQ(shell("coretriage run -- sh -c '[ -e /proc/$$/fd/1 ] || exit 5' >&-").status, 5);
}

TEST(RunStreams, ShowsATerminalWhereThereIsOne) {
  write_file(scratch_path("probe"), "[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && stty size <&1\n");
  EXPECT_EQ(must("script -qec 'stty rows 31 cols 97; coretriage run -- sh probe' /dev/null"), "31 97\r\n");
}

TEST(RunStreams, LeaksNoDescriptorsAndNoSignalSettings) {
  // The last seven digits of a mask: glibc keeps signals 32 and 33 for itself.
  for (const std::string probe : {"ls /proc/self/fd", "grep -E 'Sig(Blk|Ign)' /proc/self/status | cut -c 18-"}) {
    EXPECT_EQ(must("trap '' HUP; coretriage run -- " + probe), must("trap '' HUP; " + probe));
  }
}

TEST(RunStreams, SaysWhenTheCommandCannotStart) {
  const Outcome outcome = shell("coretriage run -- ./absent");
  EXPECT_EQ(outcome.status, 127);
  EXPECT_THAT(outcome.err, HasSubstr("cannot run ./absent: No such file"));
  EXPECT_EQ(shell("touch plain; coretriage run -- ./plain").status, 126);
}

TEST(RunStreams, ChecksItsOptionsBeforeItRunsAnything) {
  EXPECT_EQ(shell("coretriage run --baseline typo -- touch ran").status, 2);
  EXPECT_EQ(shell("touch file; coretriage run --artifacts file/below -- touch ran").status, 2);
  EXPECT_FALSE(std::filesystem::exists(scratch_path("ran")));
}

TEST(RunStreams, NeitherWaitsForADaemonNorHarmsIt) {
  const Outcome outcome = shell(
      "coretriage run -- sh -c '(timeout 60 sh -c \"until [ -e go ]; do sleep 0.1; done\"; echo late; touch ready) &' "
      "2>err | cat; touch go; " +
      kAwaitReady + "cat err");
  EXPECT_THAT(outcome.out, HasSubstr("still running, and no longer watched"));
  EXPECT_EQ(outcome.status, 0);
}

TEST(RunSignals, ArriveOnceWhetherSentToTheProcessOrItsGroup) {
  build_victim();
  for (const std::string target : {"$!", "-$!"}) {
    EXPECT_EQ(must("rm -f ready; set -m; coretriage run -- ./victim count-signals & " + kAwaitReady + "kill -USR1 " +
                   target + "; wait"),
              "1\n")
        << target;
  }
}

TEST(RunSignals, TerminationIsPassedOnAndIsNoCrash) {
  const std::string start = "rm -f ready; coretriage run -- sh -c ";
  const std::string stop = " & " + kAwaitReady + "kill $!; wait $!";
  EXPECT_EQ(shell(start + "'trap \"exit 9\" TERM; touch ready; while :; do sleep 0.05; done'" + stop).status, 9);
  EXPECT_EQ(shell(start + "'touch ready; exec sleep 60'" + stop).status, 143);
}

TEST(RunSignals, JobControlStopsAndResumesTheCommand) {
  // The command starts no children: a shell that waits in vfork for a stopped child never stops itself.
  EXPECT_EQ(
      must("set -m; coretriage run -- sh -c ': > ready; until [ -e go ]; do :; done; echo done' & " + kAwaitReady +
           "kill -TSTP -$!; until grep -q 'State:.T' /proc/$!/status; do sleep 0.01; done; "
           "touch go; sleep 0.3; echo stopped; bg >/dev/null; wait"),
      "stopped\ndone\n");
}

const std::string kPlaceCore = "sh -c 'd=$ASCEND_DUMP_PATH/extra-info/data-dump/0; mkdir -p $d; cp " +
                               source_path("testdata/npu/scale_custom.core") +
                               " $d/scale_custom.4.$$.20260102030405006.core; exit 1'";

TEST(RunAscend, SetsTheVariablesThatTheUserHasNot) {
  const std::string print =
      "--artifacts kept -- sh -c 'echo $ASCEND_DUMP_SCENE $ASCEND_DUMP_PATH $ASCEND_PROCESS_LOG_PATH'";
  const std::string folder = std::filesystem::canonical(scratch_path()) / "kept";
  EXPECT_EQ(run_watched(print, "ASCEND_DUMP_SCENE= ASCEND_DUMP_PATH= ASCEND_PROCESS_LOG_PATH=").out,
            "aic_err_detail_dump " + folder + "/run-1/ascend-dump " + folder + "/run-1/ascend-log\n");
  EXPECT_EQ(run_watched(print, "ASCEND_DUMP_SCENE=a ASCEND_DUMP_PATH=b ASCEND_PROCESS_LOG_PATH=c").out, "a b c\n");
}

TEST(RunAscend, CollectsTheCoresOfThisRunAndNoEarlierOnes) {
  for (const std::string variable : {"ASCEND_DUMP_PATH=", "ASCEND_DUMP_PATH=chosen"}) {
    for (int run = 0; run < 2; ++run) {
      const RunOutcome outcome = run_watched("--artifacts kept -- " + kPlaceCore, variable);
      ASSERT_THAT(outcome.report.crashes, SizeIs(1));
      EXPECT_EQ(outcome.report.crashes[0].stop_reason, "MTE_ERROR");
    }
    EXPECT_THAT(run_watched("--artifacts kept -- true", variable).report.crashes, IsEmpty());
  }
}

TEST(RunAscend, FailsWithoutAVerdictOnACoreThatCannotBeRead) {
  EXPECT_EQ(run_watched("-- sh -c 'touch $ASCEND_DUMP_PATH/cut.core'", "ASCEND_DUMP_PATH=").status, 2);
}

TEST(RunAscend, ScansTheOutputAndThePlogs) {
  write_file(scratch_path("message"), "RuntimeError: NPU out of memory. Tried to allocate 3.00 GiB (NPU 0)\n");
  for (const std::string target : {"", ">&2", ">$ASCEND_PROCESS_LOG_PATH/plog-1_2.log"}) {
    const RunOutcome outcome = run_watched("-- sh -c 'cat message " + target + "'", "ASCEND_PROCESS_LOG_PATH=");
    EXPECT_EQ(outcome.status, 1) << target;
    EXPECT_THAT(outcome.report.crashes, SizeIs(1));
  }
}

}  // namespace
}  // namespace coretriage::test
