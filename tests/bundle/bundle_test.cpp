#include <gmock/gmock.h>

#include <filesystem>

#include "support/command.h"
#include "support/crash_program.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kLibrarySource = R"(void store(int* where) { *where = 1; }
)";
constexpr const char* kMainSource = R"(void store(int* where);
int main() {
  store(nullptr);
}







// far from the crash
)";

/// Leaves "job/core", of a program that dies in a library which it loads through a link.
void crash_in_job_folder(const std::string& flags = "-g") {
  write_file(scratch_path("job/store.cpp"), kLibrarySource);
  write_file(scratch_path("job/main.cpp"), kMainSource);
  must("cd job; mkdir -p real; ln -s real lib; g++ " + flags + " -c -fPIC store.cpp main.cpp" +
       "; g++ -shared store.o -o real/libstore.so.1; ln -s libstore.so.1 real/libstore.so" +
       "; g++ main.o -Llib -lstore -Wl,-rpath,$PWD/lib -o app; rm *.o");
  std::filesystem::rename(crash_command("job/app"), scratch_path("job/core"));
}

std::string npu_core() { return shell_quoted(source_path("testdata/npu/scale_custom.core")); }

/// Packs, removes the folder "job", and reads the bundle from another folder. Returns the report.
std::string expect_same_report(const std::string& arguments, const std::string& feed = "true") {
  std::string before = must(feed + " | coretriage --all --json " + arguments);
  const Outcome packed = shell(feed + " | coretriage bundle -o crash.tar.zst " + arguments);
  EXPECT_EQ(packed.status, 0) << packed.err;
  EXPECT_THAT(packed.err, Not(HasSubstr("back")));
  EXPECT_EQ(must("rm -rf job; mkdir away tmp; cd away; TMPDIR=../tmp coretriage --all --json ../crash.tar.zst"),
            before);
  EXPECT_EQ(must("find away tmp -mindepth 1"), "");
  return before;
}

/// Changes the bundle's manifest with a sed script.
void edit_manifest(const std::string& script) {
  must("rm -rf parts; mkdir parts; tar -C parts -xf crash.tar.zst; sed -i " + shell_quoted(script) +
       " parts/coretriage-bundle.json; tar -C parts -cf edited.tar .");
}

TEST(Bundle, CarriesAHostCrashButNotWholeSources) {
  crash_in_job_folder();
  EXPECT_THAT(expect_same_report("job/core"), HasSubstr("*where = 1"));
  EXPECT_THAT(triage_one({"crash.tar.zst", "--frame", "1"}).selection.value_or(Selection{}).excerpt,
              testing::Optional(testing::Field(&Excerpt::lines, testing::Contains("  store(nullptr);"))));
  EXPECT_THAT(must("tar -tf crash.tar.zst"), Not(HasSubstr(".cpp")));
  EXPECT_EQ(shell("tar -xOf crash.tar.zst coretriage-bundle.json | grep 'far from'").status, 1);
  EXPECT_EQ(must("stat -c %a crash.tar.zst"), "600\n");
}

TEST(Bundle, CarriesSplitDebugFiles) {
  crash_in_job_folder("-g -gsplit-dwarf");
  expect_same_report("job/core job/app");
  EXPECT_THAT(must("tar -tf crash.tar.zst"), HasSubstr("store.dwo"));
}

TEST(Bundle, FollowsTheLinksOfASysroot) {
  crash_in_job_folder();
  must(
      R"(mkdir -p job/root/opt "job/root$PWD/job"; mv job/real job/root/opt; ln -s /opt/real "job/root$PWD/job/real")");
  EXPECT_THAT(expect_same_report("job/core --sysroot job/root"), HasSubstr("job/root/opt/real/libstore.so.1"));
}

TEST(Bundle, TakesDebugFilesFromItsReader) {
  crash_in_job_folder();
  must("mkdir mine; objcopy --only-keep-debug job/real/libstore.so.1 mine/libstore.so.1.debug; cp job/*.cpp mine");
  must("strip -g job/real/libstore.so.1; coretriage bundle job/core -o crash.tar.zst; rm -r job");
  EXPECT_EQ(triage_one({"crash.tar.zst"}).focus_frames().at(0).line, 0);
  const Crash crash = triage_one({"crash.tar.zst", "--search", "mine"});
  EXPECT_EQ(crash.focus_frames().at(0).line, 1);
  EXPECT_TRUE(crash.excerpt.has_value());
}

TEST(Bundle, LeavesOutTheUnrelatedFilesOfAFolder) {
  must("mkdir -p job/a job/b job/none; cp " + npu_core() + R"( job/kept; ln -s ../kept job/b/core
    cp job/kept job/a/$'100% \xd6\xd0'.core
    echo private | tee job/a/notes.txt job/a/config.json; printf 'private\0\1\2\3' > job/a/weights)");
  expect_same_report("job/a job/b job/none");
  EXPECT_EQ(shell("zstd -dc crash.tar.zst | grep -a private").status, 1);
}

TEST(Bundle, CarriesPipesAndArchives) {
  must("mkdir job; cp " + npu_core() + " job/core; tar -C job -czf job/all.tar.gz core");
  EXPECT_THAT(expect_same_report("- job/all.tar.gz", "zstd < job/core"), HasSubstr("job/all.tar.gz/core"));
}

TEST(Bundle, KeepsTheHolesOfASparseCore) {
  must("cp " + npu_core() + " core; truncate -s 1G core; coretriage bundle core -o crash.tar.zst");
  EXPECT_LT(std::stoi(must("zstd -dc crash.tar.zst | wc -c")), 16 << 20);
}

TEST(Bundle, KeepsTwoBundlesApart) {
  must("cp " + npu_core() + " core; coretriage bundle core -o a.tar.zst; cp a.tar.zst b.tar.zst");
  const Report report = triage({"b.tar.zst", "a.tar.zst"});
  ASSERT_EQ(report.groups.size(), 1);
  EXPECT_THAT(report.groups[0].sources, ElementsAre("a.tar.zst/core", "b.tar.zst/core"));
}

TEST(Bundle, WarnsOfMemoryAndHarmsNoInput) {
  must("cp " + npu_core() + " core");
  EXPECT_THAT(run_coretriage({"bundle", "core", "-o", "good"}).err, HasSubstr("process's memory"));
  EXPECT_EQ(run_coretriage({"bundle", "core", "-o", "core"}).status, 2);
  EXPECT_EQ(run_coretriage({"bundle", "core"}).status, 2);
  EXPECT_EQ(run_coretriage({"bundle", "core", "absent", "-o", "bad"}).status, 2);
  EXPECT_THAT(run_coretriage({"bundle", "core", "-o", "/dev/full"}).err, HasSubstr("No space"));
  must("cmp core " + npu_core() + " && ! ls bad*");
}

TEST(Bundle, ReadsNothingOutsideItself) {
  must("cp " + npu_core() + " core; mkdir d; cp core d/outside; coretriage bundle core -o crash.tar.zst");
  const std::string outside = scratch_path("d/outside");
  for (const std::string& edit :
       {R"(s,"core",")" + outside + R"(",)", R"(s,"core","../../../../../../../..)" + outside + R"(",)",
        R"(s,"core","/x",; s,"links": \[,&{"path": "/x"\, "target": ")" + outside + R"("}\,,; s/},\]/}]/)",
        std::string(R"(s,"core","-",)")}) {
    edit_manifest(edit);
    const Outcome outcome = shell("coretriage edited.tar < core");
    EXPECT_EQ(outcome.status, 2) << edit;
    EXPECT_THAT(outcome.err, testing::AnyOf(HasSubstr("No such file"), HasSubstr("does not hold"))) << edit;
  }
}

TEST(Bundle, OfTheFirstFormatStillOpens) {
  const Crash crash = triage_one({source_path("testdata/stored/bundle-1.tar.zst")});
  EXPECT_EQ(crash.source, "scale_custom.core");
  EXPECT_EQ(crash.signature.id, "bc19872d7b49");
  EXPECT_EQ(crash.user_frame.value_or(Frame{}).line, 35);
  EXPECT_THAT(crash.excerpt.value_or(Excerpt{}).lines, testing::Contains(HasSubstr("DataCopy")));
}

TEST(Bundle, NamesWhatIsWrongWithIt) {
  must("cp " + npu_core() + " core; coretriage bundle core -o crash.tar.zst; head -c -3 crash.tar.zst > cut.tar.zst");
  EXPECT_THAT(run_coretriage({"cut.tar.zst"}).err, HasSubstr("cut off"));
  edit_manifest(R"(s,"bundle_format": 1,"bundle_format": 2,)");
  EXPECT_THAT(run_coretriage({"edited.tar"}).err, HasSubstr("newer coretriage"));
  edit_manifest(R"(s,"inputs",\n,)");
  EXPECT_THAT(run_coretriage({"edited.tar"}).err, HasSubstr("manifest is damaged"));
}

}  // namespace
}  // namespace coretriage::test
