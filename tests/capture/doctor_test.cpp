#include "coretriage/doctor.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>

#include "support/command.h"
#include "support/crash_program.h"
#include "support/npu_kernel.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

using testing::HasSubstr;

/// A stand-in for a machine on which all is well, until a test changes it.
class Doctor : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"ASCEND_DUMP_SCENE", "ASCEND_DUMP_PATH", "ASCEND_WORK_PATH"}) unsetenv(name);
    set_core_limits("unlimited  unlimited");
    set_pattern("/cores/core.%e.%p");
    put("cores/earlier", "");
    put("proc/self/coredump_filter", "00000033");
  }

  static void put(const std::string& path, const std::string& text) {
    write_file(scratch_path("root/" + path), text + "\n");
  }
  static void set_pattern(const std::string& pattern) { put("proc/sys/kernel/core_pattern", pattern); }
  static void set_core_limits(const std::string& limits) {
    put("proc/self/limits", "Max file size  unlimited  unlimited  bytes\nMax core file size  " + limits + "  bytes");
  }

  static Check check(const std::string& id, std::vector<std::string> binaries = {}) {
    const std::vector<Check> checks = examine_setup({.binaries = std::move(binaries), .root = scratch_path("root")});
    const auto found = std::ranges::find(checks, id, &Check::id);
    if (found == checks.end()) throw std::runtime_error("no check " + id);
    return *found;
  }
  /// Empty if it is no problem.
  static std::string fix_for(const std::string& id, std::vector<std::string> binaries = {}) {
    const Check found = check(id, std::move(binaries));
    return found.status == Check::problem ? found.fix : "";
  }
};

TEST_F(Doctor, FindsNothingWrongWithASoundMachine) {
  for (const char* id : {"core-limit", "core-pattern", "coredump-filter"}) EXPECT_EQ(check(id).status, Check::ok) << id;
  EXPECT_THAT(check("core-pattern").message, HasSubstr("/cores/core.%e.%p"));
  EXPECT_THAT(check("core-folder").message, HasSubstr("free"));
}

TEST_F(Doctor, GivesTheFixThatFitsTheLimit) {
  set_core_limits("0  unlimited");
  EXPECT_EQ(fix_for("core-limit"), "ulimit -c unlimited");
  set_core_limits("4096  4096");
  EXPECT_THAT(check("core-limit").message, HasSubstr("cut"));
  EXPECT_THAT(fix_for("core-limit"), HasSubstr("prlimit"));
  put(".dockerenv", "");
  EXPECT_EQ(fix_for("core-limit"), "docker run --ulimit core=-1");
}

TEST_F(Doctor, SaysWhereAHandlerPutsCores) {
  set_pattern("|/usr/share/apport/apport -p%p -c%c");
  EXPECT_THAT(check("core-pattern").message, HasSubstr("does not exist"));
  put("usr/share/apport/apport", "");
  EXPECT_THAT(check("core-pattern").message, HasSubstr("/var/crash"));
  set_pattern("|/lib/systemd/systemd-coredump %P %u");
  put("lib/systemd/systemd-coredump", "");
  put("etc/systemd/coredump.conf", "[Coredump]\n#Storage=none");
  EXPECT_THAT(check("core-pattern").message, HasSubstr("/var/lib/systemd/coredump"));
  put("etc/systemd/coredump.conf.d/off.conf", "Storage = none");
  EXPECT_THAT(fix_for("core-pattern"), HasSubstr("Storage=external"));
  put("proc/1/cgroup", "0::/kubepods/pod1");
  EXPECT_THAT(fix_for("core-pattern"), HasSubstr("coretriage run"));
}

TEST_F(Doctor, ChecksTheTargetAndTheFilter) {
  set_pattern("/no folder/core");
  EXPECT_EQ(fix_for("core-folder"), "mkdir -p '" + scratch_path("root/no folder") + "'");
  EXPECT_THAT(check("core-pattern").message, HasSubstr("overwrites"));
  set_pattern("");
  EXPECT_THAT(fix_for("core-pattern"), HasSubstr("sysctl -w kernel.core_pattern="));
  put("proc/self/coredump_filter", "00000003");
  EXPECT_EQ(fix_for("coredump-filter"), "echo 0x33 > /proc/$$/coredump_filter");
}

TEST_F(Doctor, ChecksTheDumpSceneWhereThereIsAnNpu) {
  EXPECT_EQ(check("npu-dump-scene").status, Check::note);
  put("dev/davinci_manager", "");
  EXPECT_EQ(fix_for("npu-dump-scene"), "export ASCEND_DUMP_SCENE=aic_err_detail_dump");
  setenv("ASCEND_DUMP_SCENE", "aic_err_brief_dump", 1);
  EXPECT_THAT(check("npu-dump-scene").message, HasSubstr("no NPU core"));
  setenv("ASCEND_DUMP_SCENE", "aic_err_detail_dump", 1);
  setenv("ASCEND_DUMP_PATH", scratch_path("dumps").c_str(), 1);
  EXPECT_EQ(check("npu-dump-scene").status, Check::ok);
  EXPECT_EQ(fix_for("npu-dump-folder"), "mkdir -p " + scratch_path("dumps"));
}

TEST_F(Doctor, SaysWhetherBinariesAndKernelsHaveDebugInformation) {
  const std::string source = "int main(void) { return 0; }";
  EXPECT_EQ(check("debug-info", {build_program(source, {"gcc", "-g"})}).status, Check::ok);
  EXPECT_THAT(fix_for("debug-info", {build_program(source, {"gcc", "-O2", "bare"})}), HasSubstr("-g"));
  EXPECT_EQ(check("kernel-debug-info", {compile_kernel().path}).status, Check::ok);
  EXPECT_THAT(fix_for("kernel-debug-info", {compile_kernel({.name = "bare.o", .flags = "-O2"}).path}), HasSubstr("-g"));
}

TEST_F(Doctor, RunsFromTheCommandLine) {
  const Outcome text = shell("ulimit -S -c 0; coretriage doctor");
  EXPECT_EQ(text.status, 0);
  EXPECT_THAT(text.out, HasSubstr("ulimit"));
  const Outcome json = shell("coretriage doctor --json absent");
  EXPECT_EQ(json.status, 2);
  EXPECT_THAT(json.out, HasSubstr("\"status\": \"unreadable\""));
}

}  // namespace
}  // namespace coretriage::test
