// How evidence narrows a cause, lowers it, and orders the findings.

#include <gmock/gmock.h>

#include "diagnose/diagnose.h"
#include "diagnose/scene.h"

namespace coretriage::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Scene bus_error() { return Scene().core("aiv0", {23}); }

std::optional<Confidence> copy_count_confidence(const std::vector<std::string>& lines) {
  const auto finding = bus_error().source(lines).finding("datacopy-count-in-bytes");
  return finding ? std::optional(finding->confidence) : std::nullopt;
}

Scene gather_with(const IndexCheck& check, const std::string& dtype_source) {
  return bus_error().kernel("GatherV2").tensor("input", 1600).tensor("input", 64, [&](Tensor& indices) {
    indices.dtype = "int32";
    indices.dtype_source = dtype_source;
    indices.shape = std::vector<std::uint64_t>{16};
    indices.index_check = check;
  });
}

void after_rank_3(Crash& crash) {
  crash.log.first_failure.emplace().rank = 3;
  crash.log.consequence = true;
}

TEST(FindingOrder, FollowsTheDecidingBitOfTheFocus) {
  EXPECT_THAT(Scene().core("aic2", {17}).core("aiv0", {23}).causes(), ElementsAre("l0c-conflict", "gm-out-of-bounds"));
  EXPECT_THAT(Scene().core("aiv0", {23, 62}).causes(), ElementsAre("gm-out-of-bounds", "ub-out-of-bounds"));
  EXPECT_THAT(Scene().core("aiv0", {26, 62}).causes(), ElementsAre("ai-core-error", "ub-out-of-bounds"));
}

TEST(FindingOrder, PutsAReasonBeforeItsFaultUnlessItIsAGuess) {
  EXPECT_THAT(bus_error().source({"DataCopy(a, b, n * sizeof(T));"}).causes(),
              ElementsAre("datacopy-count-in-bytes", "gm-out-of-bounds"));
  EXPECT_THAT(bus_error().kernel("Embedding").causes(), ElementsAre("gm-out-of-bounds", "index-out-of-range"));
}

TEST(FindingOrder, EndsWithConsequencesPatternsAndLimits) {
  EXPECT_THAT(
      sanitizer_scene().record("illegal_write").record("illegal_free", "GM", "").record("memory_leak").ids(),
      ElementsAre("gm-out-of-bounds", "device-memory-leak", "illegal-free-after-overwrite", "missing-debug-info"));
  const Crash crash = bus_error().core("aiv1").with([](Crash& c) { c.cores[0].frames.clear(); }).diagnosed();
  ASSERT_EQ(crash.findings.size(), 3U);
  EXPECT_EQ(crash.findings[1].role, FindingRole::pattern);
  EXPECT_EQ(crash.findings[2].role, FindingRole::limit);
}

TEST(FindingOrder, IsTheSameOnASecondDiagnosis) {
  const Crash once = bus_error().core("aiv1").diagnosed();
  Crash twice = once;
  diagnose::diagnose(twice);
  EXPECT_EQ(once, twice);
}

TEST(ErrorNumbers, MeanWhatTheirOwnChipSays) {
  EXPECT_THAT(Scene(CrashKind::npu_core, "950").core("aiv0", {95}).causes(), ElementsAre("gm-out-of-bounds"));
  EXPECT_THAT(Scene().core("aiv0", {95}).causes(), ElementsAre("hardware-memory-fault"));
  EXPECT_THAT(Scene(CrashKind::npu_core, "cloud_v5").core("aiv0", {340}).causes(),
              ElementsAre("misaligned-access", "ub-out-of-bounds"));
}

TEST(ErrorNumbers, WithoutARuleGiveTheirMeaning) {
  const Finding finding = Scene().core("aic0", {112}).finding("ai-core-error").value();
  EXPECT_EQ(finding.title, "Parity error inside the scalar unit");
  EXPECT_THAT(finding.fix, HasSubstr("Suspect the device"));
}

TEST(ErrorNumbers, OfTheCubeNameTheirBuffer) {
  EXPECT_THAT(Scene().core("aic0", {15}).finding("cube-buffer-out-of-bounds")->title, testing::EndsWith("in L0B"));
  EXPECT_THAT(Scene().core("aic0", {15, 19}).finding("cube-buffer-out-of-bounds")->title, HasSubstr("L0B or L0C"));
}

TEST(BusError, IsDoubtedBesideAHardwareFault) {
  const Scene scene = bus_error().event(LogEventKind::core_error).event(LogEventKind::hardware_fault);
  EXPECT_THAT(scene.causes(), ElementsAre("hardware-memory-fault", "gm-out-of-bounds"));
  EXPECT_EQ(scene.finding("gm-out-of-bounds")->confidence, Confidence::possible);
  EXPECT_EQ(bus_error().finding("gm-out-of-bounds")->confidence, Confidence::likely);
}

TEST(BusError, IsDoubtedAfterAPeerFailedOnlyIfTheKernelTalksToPeers) {
  const auto confidence = [](const std::string& kernel) {
    return bus_error().kernel(kernel).with(after_rank_3).finding("gm-out-of-bounds")->confidence;
  };
  EXPECT_EQ(confidence("MatmulAllReduce_1"), Confidence::possible);
  EXPECT_EQ(confidence("Add_1"), Confidence::likely);
}

TEST(BusError, InOneOfCannsKernelsPointsAtItsInputs) {
  EXPECT_THAT(bus_error().kernel("Mul_fp16_high_performance_2").finding("gm-out-of-bounds")->fix,
              HasSubstr("CANN's own"));
  EXPECT_THAT(bus_error().kernel("mul_custom").finding("gm-out-of-bounds")->fix, HasSubstr("offset plus length"));
}

TEST(BusError, NamesAnUnreadableTensor) {
  const Scene scene = bus_error().tensor("input", 64).tensor("input", 64, [](Tensor& t) { t.readable = false; });
  EXPECT_THAT(scene.finding("gm-out-of-bounds")->evidence, Contains(HasSubstr("Input 1 at 0x5000 could not be read")));
}

TEST(BusError, NamesATensorThatIsShortByTheFailedShare) {
  const auto evidence = [](std::uint64_t bytes) {
    Scene scene = Scene().idle("aiv", 0, 3).core("aiv3", {23});
    return scene.tensor("input", 400).tensor("output", bytes).finding("gm-out-of-bounds")->evidence;
  };
  EXPECT_THAT(evidence(330), Contains(HasSubstr("Output 0 has 330 bytes")));
  EXPECT_THAT(evidence(100), Not(Contains(HasSubstr("Output 0"))));
}

TEST(BusError, TakesItsDirectionFromTheCodeBeforeTheRegister) {
  Scene scene = bus_error().with([](Crash& crash) {
    crash.cores[0].core.error_info = {{"mte_kind", 7, "write to an unmapped address"}};
  });
  EXPECT_THAT(scene.finding("gm-out-of-bounds")->title, HasSubstr("wrote"));
  scene.with([](Crash& crash) {
    auto& frames = crash.cores[0].frames;
    frames.emplace(frames.begin())->function = "AscendC::DataCopyGM2UBImpl<half>";
  });
  EXPECT_THAT(scene.finding("gm-out-of-bounds")->title, HasSubstr("read"));
}

TEST(BoundsTrap, IsAnOverrunAndNoAssertion) {
  const Scene scene =
      log_scene().core("aiv0").event(LogEventKind::kernel_trap).with([](Crash& crash) { crash.log.task_code = 0x10d; });
  EXPECT_THAT(scene.causes(), ElementsAre("gm-out-of-bounds"));
  EXPECT_THAT(scene.finding("gm-out-of-bounds")->evidence, ElementsAre(HasSubstr("507045")));
}

TEST(CopyCount, IsReadFromTheThirdArgument) {
  EXPECT_EQ(copy_count_confidence({"AscendC::DataCopy<T>(f(a, b), c[i],", "  sizeof(T) * n);  // 1/2"}),
            Confidence::likely);
  EXPECT_EQ(copy_count_confidence({"DataCopy(a, b, 2 * n);"}), Confidence::possible);
  EXPECT_EQ(copy_count_confidence({"DataCopy(a, b, tileBytes);"}), Confidence::possible);
}

TEST(CopyCount, IsNotSuspectedWhereBytesAreRight) {
  for (const char* line : {"DataCopy(a, b, bytes / sizeof(T));", "DataCopy(a, b, {1, n * sizeof(T), 0, 0});",
                           "DataCopyPad(a, b, n * sizeof(T));", "DataCopy(a, b, n * 24);", "DataCopy(a, b, n * sizeof(",
                           "f();  // DataCopy(a, b, n * sizeof(T));"}) {
    EXPECT_EQ(copy_count_confidence({line}), std::nullopt) << line;
  }
  EXPECT_EQ(copy_count_confidence({"if (last)", "DataCopy(a, b, n * sizeof(T));"}), std::nullopt);
  EXPECT_FALSE(Scene().core("aiv0", {30}).source({"DataCopy(a, b, sizeof(T));"}).finding("datacopy-count-in-bytes"));
}

TEST(CopyCount, IsSuspectedFromTheSizeOfAnOverrun) {
  const auto overrun = [](std::uint64_t bytes) {
    return sanitizer_scene().record("illegal_write").with([bytes](Crash& crash) {
      crash.records[0].bytes = bytes;
      crash.records[0].allocation_bytes = 1024;
    });
  };
  EXPECT_THAT(overrun(3072).finding("datacopy-count-in-bytes")->evidence, Contains(HasSubstr("4 times")));
  EXPECT_FALSE(overrun(32).finding("datacopy-count-in-bytes"));
}

TEST(Indices, AreNamedWhenBeyondTheirAxis) {
  const Finding finding =
      gather_with({0, 0, 50, false, 1, {{9, std::int64_t{70}}}, 0}, "header").finding("index-out-of-range").value();
  EXPECT_EQ(finding.confidence, Confidence::certain);
  EXPECT_THAT(finding.evidence,
              ElementsAre("Input 1 holds 70 at element 9", "Input 0 has only 50 entries along axis 0"));
}

TEST(Indices, OfAGuessedTypeCountOnlyIfMostOfThemFit) {
  const auto confidence = [](std::uint64_t strays) {
    return gather_with({0, 0, 50, true, strays, {}, 0}, "guess").finding("index-out-of-range")->confidence;
  };
  EXPECT_EQ(confidence(1), Confidence::likely);
  EXPECT_EQ(confidence(16), Confidence::possible);
}

TEST(Indices, ThatAllFitClearTheKernelsName) {
  EXPECT_THAT(gather_with({0, 0, 50, false, 0, {}, 0}, "header").causes(), ElementsAre("gm-out-of-bounds"));
}

TEST(NonFiniteInput, ExplainsOnlyWhatNothingElseDoes) {
  const auto two_nan = [](Tensor& tensor) {
    tensor.nan = 2;
    tensor.first_nan = 7;
  };
  EXPECT_THAT(dump_scene().tensor("input", 64, two_nan).finding("invalid-float-input")->evidence,
              ElementsAre("Input 0 holds 2 NaN (the first at element 7)"));
  EXPECT_THAT(dump_scene().tensor("output", 64, two_nan).causes(), IsEmpty());
  EXPECT_THAT(bus_error().tensor("input", 64, two_nan).causes(), ElementsAre("gm-out-of-bounds"));
}

TEST(NoErrorBit, IsAHangOrATrapByTheTaskCode) {
  EXPECT_EQ(Scene().core("aiv0").finding("kernel-deadlock")->confidence, Confidence::possible);
  EXPECT_EQ(Scene().core("aiv0").event(LogEventKind::kernel_timeout).finding("kernel-deadlock")->confidence,
            Confidence::likely);
  EXPECT_THAT(Scene().core("aiv0").event(LogEventKind::kernel_exception).causes(), ElementsAre("kernel-assertion"));
}

TEST(NoErrorBit, ProvesNothingWithoutTheExtendLine) {
  const Scene scene = log_scene().core("aiv0").event(LogEventKind::kernel_exception).with([](Crash& crash) {
    crash.log.error_bits_incomplete = true;
  });
  EXPECT_THAT(scene.ids(), ElementsAre("missing-device-detail"));
}

TEST(Waiting, ForAFailedRankIsAConsequence) {
  for (const LogEventKind kind : {LogEventKind::collective_timeout, LogEventKind::kernel_timeout}) {
    const Finding finding = log_scene().event(kind).with(after_rank_3).diagnosed().findings.at(0);
    EXPECT_EQ(finding.role, FindingRole::consequence);
    EXPECT_THAT(finding.evidence.at(0), HasSubstr("Rank 3 failed first"));
  }
}

TEST(Hardware, IsSuspectedWhenOnePhysicalCoreFailsUnderDifferentBlocks) {
  const auto on_cores = [](const std::vector<std::string>& cores) {
    return bus_error().with([&](Crash& crash) { crash.log.recurrence = Recurrence{2, {1, 6}, false, cores, true}; });
  };
  EXPECT_THAT(on_cores({"aiv0"}).causes(), ElementsAre("gm-out-of-bounds", "hardware-memory-fault"));
  EXPECT_THAT(on_cores({"aiv0", "aiv1"}).causes(), ElementsAre("gm-out-of-bounds"));
}

TEST(Hardware, IsBlamedForACopyOnlyByItsStatus) {
  const auto fix = [](std::uint32_t status) {
    Scene scene = log_scene().event(LogEventKind::sdma_error);
    return scene.with([&](Crash& crash) { crash.log.sdma_status = status; }).finding("sdma-copy-error")->fix;
  };
  EXPECT_THAT(fix(9), HasSubstr("health"));
  EXPECT_THAT(fix(3), HasSubstr("both addresses"));
}

TEST(MissingLines, OfAKernelSayWhatToSupply) {
  const auto title = [](const std::string& status) {
    const Scene scene = bus_error().with([&](Crash& crash) {
      crash.cores[0].frames.clear();
      crash.modules.emplace_back().status = status;
    });
    return scene.finding("missing-debug-info")->title;
  };
  EXPECT_THAT(title("missing"), HasSubstr("not among the inputs"));
  EXPECT_THAT(title("mismatch"), HasSubstr("another build"));
  EXPECT_THAT(title("verified"), HasSubstr("without -g"));
}

TEST(MissingLines, OnTheHostMatterOnlyInTheUsersCode) {
  const auto crashed_in = [](Origin origin) {
    return Scene(CrashKind::host_core).with([origin](Crash& crash) {
      crash.focus = crash.threads.emplace_back().name = "7";
      Frame& frame = crash.threads[0].frames.emplace_back();
      frame.module = "/opt/libwork.so";
      frame.origin = origin;
    });
  };
  EXPECT_THAT(crashed_in(Origin::user).finding("missing-debug-info")->title, HasSubstr("libwork.so"));
  EXPECT_FALSE(crashed_in(Origin::system).finding("missing-debug-info"));
}

TEST(Summary, NamesTheFailingCoreWhereverTheFocusIs) {
  Scene scene = Scene().core("aiv0").core("aiv1", {23}).kernel("add").with([](Crash& crash) {
    crash.device = 2;
    crash.focus = "aiv0";
  });
  EXPECT_EQ(scene.diagnosed().summary, "MTE_ERROR on aiv1 in kernel add (Ascend 910B, device 2)");
}

TEST(Summary, OfOtherKindsSaysWhatIsKnown) {
  EXPECT_EQ(sanitizer_scene().record("illegal_read", "UB").record("memory_leak").diagnosed().summary,
            "illegal_read on UB, and 1 more record (mssanitizer)");
  EXPECT_EQ(log_scene("").with([](Crash& crash) { crash.error_code = "507015"; }).diagnosed().summary, "Error 507015");
  const Scene host = Scene(CrashKind::host_core).with([](Crash& crash) {
    crash.stop_reason = "SIGSEGV";
    crash.fault_address = 8;
    crash.host.command = "./bin/app --flag";
    crash.focus = "1";
    crash.threads = {{.name = "1"}};
    crash.threads.front().frames = {{.function = "Decoder::step", .origin = Origin::user}};
  });
  EXPECT_EQ(host.diagnosed().summary, "SIGSEGV at 0x8 in Decoder::step (app)");
}

}  // namespace
}  // namespace coretriage::test
