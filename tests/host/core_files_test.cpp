#include <elf.h>
#include <gmock/gmock.h>

#include <cstring>

#include "host/faults.h"
#include "model/text.h"
#include "support/command.h"
#include "support/crash_program.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr auto kNullStore = "void store(int* slot) { *slot = 1; }\nint main() { store(0); }\n";

template <class T>
T field_at(const std::string& bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

template <class T>
void set_field(std::string& bytes, std::size_t offset, T value) {
  std::memcpy(bytes.data() + offset, &value, sizeof value);
}

TEST(HostModules, RefusesAnotherBuildWithBothIds) {
  const CrashedProgram program = crash_program(kNullStore, {"gcc", "-g -Wl,--build-id=0xaaaa1111"});
  build_program(kNullStore, {"gcc", "-g -Wl,--build-id=0xbbbb2222"});
  const Crash crash = triage_one({program.core, program.executable});
  EXPECT_EQ(module_named(crash, "app").status, "mismatch");
  EXPECT_THAT(crash.warnings, Contains(AllOf(HasSubstr("aaaa1111"), HasSubstr("bbbb2222"))));
  EXPECT_THAT(function_names(crash.focus_frames()), Not(Contains("store")));
}

TEST(HostModules, SaysThatTheNamedExecutableIsWrongEvenIfTheRightOneIsFound) {
  const CrashedProgram program = crash_program(kNullStore, {"gcc"});
  const Crash crash = triage_one({program.core, build_program("int main() {}", {"gcc", "-g", "other"})});
  EXPECT_THAT(crash.warnings, Contains(HasSubstr("other does not match")));
  EXPECT_THAT(user_functions(crash), ElementsAre("store", "main"));
}

TEST(HostModules, RefusesAnotherLayoutWhenThereIsNoBuildId) {
  const CrashedProgram program = crash_program(kNullStore, {"gcc", "-g -Wl,--build-id=none"});
  EXPECT_EQ(module_named(triage_one({program.core}), "app").status, "unverified");
  build_program(std::string("int more(int x) { return x * x; }\n") + kNullStore, {"gcc", "-g -Wl,--build-id=none"});
  EXPECT_EQ(module_named(triage_one({program.core}), "app").status, "mismatch");
}

TEST(HostModules, AreFoundWhereverTheUserPutThem) {
  const CrashedProgram program = crash_program(kNullStore, {"gcc"});
  must("mkdir -p root$PWD search beside && cp app root$PWD && cp app search && cp app beside && mv app renamed && cp " +
       shell_quoted(program.core) + " beside/core");
  EXPECT_EQ(module_named(triage_one({program.core}), "app").status, "missing");
  const std::vector<std::vector<std::string>> ways{{program.core, "renamed"},
                                                   {program.core, "--sysroot", "root"},
                                                   {program.core, "--search", "search"},
                                                   {"beside/core"}};
  for (const std::vector<std::string>& arguments : ways) {
    const Crash crash = triage_one(arguments);
    EXPECT_EQ(module_named(crash, "app").status, "verified") << arguments.back();
    EXPECT_THAT(user_functions(crash), ElementsAre("store", "main"));
  }
}

TEST(HostModules, AndTheirDebugFilesAreFoundDeepInASearchFolder) {
  const CrashedProgram program = crash_program(kNullStore, {"gcc"});
  must(
      "mkdir -p out/bin/x out/symbols/y && ln -s .. out/loop && objcopy --only-keep-debug app out/symbols/y/app.dbg && "
      "strip app && mv app out/bin/x");
  const Crash crash = triage_one({program.core, "--search", "out"});
  EXPECT_EQ(module_named(crash, "app").status, "verified");
  EXPECT_EQ(crash.user_frame.value().line, 1);
}

TEST(HostModules, WithoutFramesAreNotOpened) {
  const CrashedProgram program = crash_program(kNullStore, {"gcc", "-g -Wl,--no-as-needed -lm"});
  const Module unused = module_named(triage_one({program.core}), "libm.so.6");
  EXPECT_EQ(unused.status, "unused");
  EXPECT_FALSE(unused.build_id.empty());
}

TEST(HostCoreFiles, ACutOneKeepsItsTopFrameAndSaysWhatIsMissing) {
  const CrashedProgram program = crash_program(kNullStore, {"gcc"});
  const std::string whole = read_file(program.core);
  const Crash crash = triage_one({write_file(scratch_path("cut.core"), whole.substr(0, whole.size() - 100'000))});
  EXPECT_EQ(crash.focus_frames().at(0).function, "store");
  EXPECT_THAT(crash.warnings, Contains(AllOf(HasSubstr("100000 bytes"), HasSubstr("ulimit -c"))));
  EXPECT_THAT(crash.threads.front().notes, Contains(HasSubstr("cut off")));
  const Outcome stub = run_coretriage({write_file(scratch_path("stub.core"), whole.substr(0, 200))});
  EXPECT_EQ(stub.status, 2);
  EXPECT_THAT(stub.err, HasSubstr("truncated"));
}

TEST(HostCoreFiles, TheSegmentCountMayBeInASectionHeaderOrLost) {
  const CrashedProgram program = crash_program(kNullStore, {"gcc"});
  std::string core = read_file(program.core);
  const Elf64_Shdr count{.sh_info = field_at<std::uint16_t>(core, offsetof(Elf64_Ehdr, e_phnum))};
  set_field<std::uint16_t>(core, offsetof(Elf64_Ehdr, e_phnum), PN_XNUM);
  set_field<std::uint64_t>(core, offsetof(Elf64_Ehdr, e_shoff), core.size());
  const std::string lost = write_file(scratch_path("lost.core"), core);
  core.append(reinterpret_cast<const char*>(&count), sizeof count);
  for (const std::string& path : {lost, write_file(scratch_path("many.core"), core)}) {
    EXPECT_THAT(user_functions(triage_one({path})), ElementsAre("store", "main"));
  }
}

TEST(HostCoreFiles, AnotherArchitectureIsNamed) {
  std::string core = read_file(crash_program(kNullStore, {"gcc"}).core);
  set_field<std::uint16_t>(core, offsetof(Elf64_Ehdr, e_machine), EM_RISCV);
  const Outcome outcome = run_coretriage({write_file(scratch_path("other.core"), core)});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("riscv64"));
}

TEST(HostCoreFiles, ASnapshotByGdbFocusesOnTheDeadlock) {
  build_faults("g++", "-O0");
  const Outcome gdb = shell(
      "ulimit -v 4000000; timeout 60 gdb -nx -batch -iex 'set debug-file-directory' -ex 'break fork' -ex run -ex "
      "'gcore hung.core' --args ./faults deadlock");
  if (!std::filesystem::exists(scratch_path("hung.core"))) GTEST_SKIP() << "gdb may not trace here: " << gdb.err;
  const Crash crash = triage_one({"hung.core"});
  EXPECT_EQ(crash.stop_reason, kSnapshotReason);
  EXPECT_THAT(finding_ids(crash), ElementsAre("host-deadlock"));
  EXPECT_EQ(crash.focus, crash.threads.front().name);
  EXPECT_EQ(crash.user_frame.value().line, blamed_line("deadlock"));
}

TEST(HostMemory, ComesFromTheCoreOrTheFilesButNeverFromTheEnvironment) {
  build_program(R"(
    #include <stdio.h>
    #include <stdlib.h>
    int main(int argc, char** argv) {
      FILE* addresses = fopen("addresses", "w");
      fprintf(addresses, "%p %p %p", "literal", argv[1], getenv("TOKEN"));
      fclose(addresses);
      abort();
    })",
                {"gcc"});
  const std::string core = crash_command("TOKEN=swordfish exec ./app argument");
  const std::string addresses = read_file(scratch_path("addresses"));
  std::vector<std::string> arguments{core, "--registers", "--memory", "host:0x10:4"};
  for (const std::string_view address : split(addresses, ' ')) {
    arguments.insert(arguments.end(),
                     {"--memory", "host:" + std::string(address) + (arguments.size() == 4 ? ":7" : ":4096")});
  }
  const Crash crash = triage_one(arguments);
  ASSERT_EQ(crash.memory.size(), 4);
  EXPECT_THAT(crash.memory[0].refusal, HasSubstr("not mapped"));
  EXPECT_EQ(crash.memory[1].hex, "6c69746572616c");
  EXPECT_EQ(crash.memory[2].hex, "617267756d656e7400");
  EXPECT_EQ(crash.memory[3].hex, "");
  EXPECT_THAT(crash.memory[3].refusal, HasSubstr("environment"));
  EXPECT_GE(crash.threads.front().registers.size(), 27);
}

}  // namespace
}  // namespace coretriage::test
