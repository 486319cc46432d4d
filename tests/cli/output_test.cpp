#include <gmock/gmock.h>

#include "demo.h"

namespace coretriage::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Output, NeverOverwritesAnInput) {
  copy_demo_core("job/a.core");
  must("ln job/a.core alias; echo text > job/run.log");
  for (const char* command : {"coretriage job/a.core -o alias", "coretriage job -o job/a.core",
                              "coretriage job -o job/run.log", "coretriage - -o alias < job/a.core"}) {
    const Outcome outcome = shell(command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr("never overwritten"));
  }
  EXPECT_EQ(read_file(scratch_path("alias")), read_file(demo_core()));
}

TEST(Output, AReportInTheInputFolderCanBeWrittenAgain) {
  copy_demo_core("job/a.core");
  must("coretriage job --json -o job/report.json; cp job/report.json first; coretriage job --json -o job/report.json");
  EXPECT_EQ(read_file(scratch_path("job/report.json")), read_file(scratch_path("first")));
  EXPECT_EQ(triage({"job"}).crashes.size(), 1);
}

TEST(Output, AFullDiskIsAnErrorAndLeavesNoPartOfAFile) {
  copy_demo_core("a.core");
  for (const char* command : {"coretriage a.core > /dev/full", "coretriage a.core -o /dev/full",
                              "ulimit -f 1; coretriage a.core --no-cache --json -o out.json"}) {
    const Outcome outcome = shell(command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr("cannot write"));
  }
  EXPECT_EQ(must("ls"), "a.core\n");
}

TEST(Output, AClosedPipeIsQuietAndKeepsTheVerdict) {
  copy_demo_core("a.core");
  const Outcome outcome = shell("exec 3> >(true); wait $!; coretriage a.core --json --fail-on any >&3");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, Not(HasSubstr("cannot write")));
}

TEST(Output, AnInterruptLeavesNoTemporaryFile) {
  copy_demo_core("job/a.core");
  // The archive is unpacked first, and then the program waits for the FIFO.
  EXPECT_EQ(must(R"(set -m; tar cf job.tar job; mkdir tmp; mkfifo wait; exec 3<>wait
                    TMPDIR=$PWD/tmp coretriage job.tar wait -o report & program=$!
                    until compgen -G 'tmp/*/job/a.core' >/dev/null; do sleep 0.02; done
                    kill -INT $program; wait $program || echo $?; ls -A tmp; ls)"),
            "130\njob\njob.tar\ntmp\nwait\n");
}

TEST(Output, HasColourOnlyOnATerminalThatWantsIt) {
  copy_demo_core("a.core");
  EXPECT_THAT(must("coretriage a.core"), Not(HasSubstr("\x1b[")));
  EXPECT_THAT(must("coretriage --color a.core"), HasSubstr("\x1b["));
  EXPECT_THAT(must("NO_COLOR= TERM=xterm script -qec 'coretriage a.core' /dev/null"), HasSubstr("\x1b["));
  EXPECT_THAT(must("NO_COLOR=1 TERM=xterm script -qec 'coretriage a.core' /dev/null"), Not(HasSubstr("\x1b[")));
}

}  // namespace
}  // namespace coretriage::test
