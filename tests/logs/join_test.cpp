#include "triage/join.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "support/command.h"
#include "support/dump_builder.h"
#include "support/log_writer.h"
#include "support/npu_core_builder.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

using pipeline::join_incidents;
using testing::ElementsAre;
using testing::SizeIs;

Crash log_of(const LoggedFault& fault, const std::string& source) { return crash_in(text_of(fault.plog()), source); }

/// What the name and the folder of a core or a dump tell of the default `LoggedFault`.
Crash file_of(CrashKind kind, const std::string& source, const std::string& time = "2026-05-04T10:20:33.000") {
  return {.kind = kind,
          .source = source,
          .time = time,
          .stream = 2,
          .task = 9,
          .stop_reason = "Unknown",
          .device = 0,
          .kernel = "blend_rows"};
}

std::vector<Lines> sources_after_join(std::vector<Crash> crashes) {
  std::vector<Lines> sources;
  for (const Crash& crash : join_incidents(std::move(crashes))) sources.push_back(crash.sources);
  std::ranges::sort(sources);
  return sources;
}

TEST(Join, AJobFolderGivesOneCrashWithAllItsEvidence) {
  const NpuKernel kernel = compile_kernel();
  const LoggedFault fault{.kernel = "scale_custom", .offset = kernel.offset_of(kCopyInWord)};
  const auto pc = fault.start + fault.offset;
  write_file(scratch_path("job/console.txt"), text_of(prefixed("[rank4]: ", fault.console())));
  write_file(scratch_path("job/debug/plog.log"), text_of(fault.plog()));
  write_file(scratch_path("job/run/plog.log"),
             text_of(fault.as_plog({"[AIC_INFO] node_name:Scale, node_type:x, stream_id:2, task_id:9, context_id:0",
                                    "[AIC_INFO] block_dim:6"})));
  NpuCoreBuilder()
      .kernel(kernel)
      .core("aiv11", pc + 0x40)
      .fault(kMteBusError, pc)
      .write(scratch_path("job/scale_custom.2.9.20260504102033000.core"));
  const Crash crash = triage_one({scratch_path("job")});
  EXPECT_EQ(crash.kind, CrashKind::npu_core);
  EXPECT_THAT(crash.sources, SizeIs(4));
  EXPECT_EQ(crash.error_code, "507035");
  EXPECT_EQ(crash.rank, 4);
  EXPECT_EQ(crash.log.block_count, 6);
  EXPECT_EQ(crash.cores.at(0).block, 5);
  EXPECT_TRUE(crash.user_frame);
}

TEST(Join, ADumpIsNamedAfterTheOperatorThatRunsTheKernel) {
  const DumpFile dump{.inputs = {{packed<float>({1, 2}), {2}, kFloat32}, {packed<int>({0, 2}), {2}, kInt32, 1}}};
  const std::string path = dump.write("GatherV2.embed.9.20260504102033000");
  write_file(scratch_path("plog.log"), text_of(LoggedFault{.kernel = "GatherV2_0a1b_high_performance_90"}.plog()));
  const Crash crash = triage_one({path, scratch_path("plog.log")});
  EXPECT_EQ(crash.stop_reason, "MTE_ERROR");
  EXPECT_EQ(crash.findings.at(0).id, "index-out-of-range");
  EXPECT_EQ(crash.findings.at(0).confidence, Confidence::certain);

  Crash other = file_of(CrashKind::exception_dump, "a.dump");
  other.kernel = "aclnnMix_0_L0";
  EXPECT_THAT(sources_after_join({other, log_of({}, "b.log")}), SizeIs(2));
  other.npu.op_name = "BlendRowsAiCore";
  EXPECT_THAT(sources_after_join({other, log_of({}, "b.log")}), SizeIs(1));
}

TEST(Join, ADumpNamedInUtcMeetsALogInLocalTime) {
  const Crash dump = file_of(CrashKind::exception_dump, "a.dump", "2026-05-04T02:20:31.000Z");
  const auto crashes = join_incidents({dump, log_of({}, "b.log")});
  ASSERT_THAT(crashes, SizeIs(1));
  EXPECT_THAT(crashes[0].warnings, SizeIs(0));
}

TEST(Join, ABareCodeBelongsToTheOnlyFailureThatFitsIt) {
  const Crash code = crash_in("aclrtSynchronizeStream failed, ret = 507035\n", "out.log");
  const Crash core = file_of(CrashKind::npu_core, "a.core");
  EXPECT_THAT(sources_after_join({code, core, log_of({}, "b.log")}), ElementsAre(Lines{"a.core", "b.log", "out.log"}));
  EXPECT_THAT(sources_after_join({code, core, log_of({.task = 10}, "b.log")}), SizeIs(3));
  EXPECT_THAT(sources_after_join({code, core, log_of({.task_code = "0x26", .acl_code = "507015"}, "b.log")}),
              SizeIs(2));
}

TEST(Join, ALogLendsNoLinesFromABuildThatTheCoreRefused) {
  Crash core = file_of(CrashKind::npu_core, "a.core");
  core.modules = {{.status = "mismatch", .file = "k.o"}};
  Crash log = log_of({}, "b.log");
  log.modules = {{.status = "unverified", .file = "k.o"}};
  log.cores.at(0).frames = {{.file = "k.cpp", .line = 7}};
  EXPECT_THAT(join_incidents({core, log}).at(0).cores.at(0).frames, SizeIs(0));
}

TEST(Join, EachRunKeepsItsOwnFilesInAnyOrder) {
  std::vector<Crash> crashes{file_of(CrashKind::npu_core, "a.core", "2026-05-04T10:22:02.000"),
                             file_of(CrashKind::exception_dump, "b.dump"), log_of({}, "c.log"),
                             log_of({.pid = 5000, .time = "2026-05-04-10:22:00", .serial = 4}, "d.log")};
  const auto joined = [&] {
    std::vector<Crash> result = join_incidents(crashes);
    std::ranges::sort(result, {}, &Crash::source);
    return result;
  };
  const std::vector<Crash> expected = joined();
  ASSERT_THAT(sources_after_join(crashes), ElementsAre(Lines{"a.core", "d.log"}, Lines{"c.log", "b.dump"}));
  while (std::ranges::next_permutation(crashes, {}, &Crash::source).found) EXPECT_EQ(joined(), expected);
}

TEST(Join, NeverMergesDifferentFailures) {
  const Crash core = file_of(CrashKind::npu_core, "a.core");
  for (const LoggedFault& other :
       {LoggedFault{.device = 1}, LoggedFault{.task = 10}, LoggedFault{.kernel = "blend_cols"}}) {
    EXPECT_THAT(sources_after_join({core, log_of(other, "b.log")}), SizeIs(2));
  }
  EXPECT_THAT(sources_after_join({core, file_of(CrashKind::npu_core, "b.core")}), SizeIs(2));
  EXPECT_THAT(sources_after_join({log_of({}, "a.log"), log_of({.pid = 5000}, "b.log")}), SizeIs(2));
  EXPECT_THAT(sources_after_join({log_of({}, "a.log"), log_of({.serial = 4}, "b.log")}), SizeIs(2));
}

TEST(Join, IdsWithoutTheTimeCountOnlyWhereThereIsNoOtherChoice) {
  const Crash stale = file_of(CrashKind::npu_core, "a.core", "2026-05-01T00:00:00.000");
  const auto pair = join_incidents({stale, log_of({}, "b.log")});
  ASSERT_THAT(pair, SizeIs(1));
  EXPECT_THAT(pair[0].warnings, ElementsAre(testing::HasSubstr("not in time")));
  EXPECT_THAT(sources_after_join({stale, log_of({}, "b.log"), log_of({.pid = 5000}, "c.log")}), SizeIs(3));
}

TEST(Join, ALogTellsACoreFileThatItsKernelHung) {
  const Crash log = log_of({.first_word = "0", .task_code = "0x30", .acl_code = "507034"}, "b.log");
  EXPECT_EQ(join_incidents({file_of(CrashKind::npu_core, "a.core"), log}).at(0).stop_reason, "TIMEOUT");
}

TEST(Join, AHardwareAlarmCountsOnlyNearTheCrashAndOnItsDevice) {
  const auto is_noted = [](const std::string& time, int device) {
    const std::string alarm =
        "[EVENT] DRV(30,poll):" + time +
        ".000.000 [e.c:1][fault_manager] event_id=0x80e01801; device_id=" + std::to_string(device) +
        "; severity=3[Major]; assertion=1[Event occur]\n";
    return crash_in(alarm + text_of(LoggedFault{}.plog())).log.find(LogEventKind::hardware_fault) != nullptr;
  };
  EXPECT_TRUE(is_noted("2026-05-04-10:20:28", 0));
  EXPECT_FALSE(is_noted("2026-05-04-10:20:28", 1));
  EXPECT_FALSE(is_noted("2026-05-03-10:20:28", 0));
}

TEST(Join, AShellsNoticeOfASignalBelongsToTheCore) {
  const Crash core{.kind = CrashKind::host_core, .source = "core", .pid = 7, .stop_reason = "SIGSEGV"};
  Crash notice{.kind = CrashKind::backtrace, .source = "job.log", .stop_reason = "SIGSEGV"};
  EXPECT_THAT(sources_after_join({notice, core}), ElementsAre(Lines{"core", "job.log"}));
  EXPECT_THAT(sources_after_join({notice, notice, core}), SizeIs(2));
  notice.pid = 8;
  EXPECT_THAT(sources_after_join({notice, core}), SizeIs(2));
}

TEST(Join, TheRankThatFailedFirstComesFirst) {
  const LoggedFault waiting{.pid = 1, .time = "2026-05-04-10:51:06"};
  const LoggedFault second{.pid = 2, .time = "2026-05-04-10:20:31", .device = 1};
  const LoggedFault first{.pid = 3, .device = 2};
  const auto crashes =
      crashes_in(text_of(prefixed("[rank0]: ", waiting.collective_timeout()) + prefixed("[rank1]: ", second.console()) +
                         prefixed("[rank2]: ", first.console())));
  ASSERT_THAT(crashes, SizeIs(3));
  EXPECT_EQ(crashes[0].rank, 2);
  EXPECT_EQ(crashes[0].log.later_failure_count, 2);
  EXPECT_FALSE(crashes[0].log.recurrence);
  EXPECT_FALSE(crashes[1].log.consequence);
  EXPECT_TRUE(crashes[2].log.consequence);
  EXPECT_EQ(crashes[2].log.first_failure.value_or(PeerFailure{}).rank, 2);
}

TEST(Join, ATimeoutFollowsACoreOrALogWithoutATime) {
  const Crash waiting =
      crash_in(LoggedFault{.pid = 1, .time = "2026-05-04-12:20:40", .device = 1}.collective_timeout());
  Crash undated = log_of({}, "b.log");
  undated.time.clear();
  for (const Crash& failed : {file_of(CrashKind::npu_core, "a.core"), undated}) {
    EXPECT_TRUE(join_incidents({waiting, failed}).at(1).log.consequence) << failed.source;
  }
}

TEST(Join, ATimeoutOfAnotherDayIsNoConsequence) {
  const LoggedFault waiting{.pid = 1, .time = "2026-05-05-10:51:06", .device = 1};
  EXPECT_FALSE(crashes_in(text_of(LoggedFault{}.console() + waiting.collective_timeout())).at(1).log.consequence);
}

TEST(Join, ComparesBlocksAcrossRunsNotCores) {
  const auto recurrence = [](int block) {
    const LoggedFault again{.pid = 5000, .serial = 4, .core = 20, .block = block};
    return join_incidents({log_of({}, "a.log"), log_of(again, "b.log")}).at(0).log.recurrence;
  };
  EXPECT_EQ(recurrence(5), (Recurrence{2, {5}, true, {"aiv11", "aiv20"}, true}));
  EXPECT_EQ(recurrence(6), (Recurrence{2, {5, 6}, false, {"aiv11", "aiv20"}, true}));
  EXPECT_FALSE(join_incidents({log_of({}, "a.log"), log_of({}, "copy.log")}).at(0).log.recurrence);
}

TEST(Join, PairsTheFilesOfManyRunsWithEqualIds) {
  constexpr int kRuns = 500;
  const Crash log = log_of({}, "");
  std::vector<Crash> crashes;
  for (int run = 0; run < kRuns; ++run) {
    const std::string time =
        "2026-05-04T" + std::to_string(10 + run / 50) + ":" + std::to_string(10 + run % 50) + ":00";
    crashes.push_back(file_of(CrashKind::npu_core, std::to_string(run), time));
    Crash& copy = crashes.emplace_back(log);
    copy.sources = {copy.source = std::to_string(run) + ".log"};
    copy.pid = run;
    copy.time = time;
  }
  const auto sources = sources_after_join(crashes);
  ASSERT_THAT(sources, SizeIs(kRuns));
  for (const Lines& pair : sources) EXPECT_THAT(pair, ElementsAre(pair[0], pair[0] + ".log"));
}

}  // namespace
}  // namespace coretriage::test
