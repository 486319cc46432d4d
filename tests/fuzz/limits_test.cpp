// Past a limit the program says which, and below it nothing is lost. tools/benchmark/scaling.py times the same inputs.

#include <gmock/gmock.h>

#include "coretriage/json.h"
#include "support/command.h"
#include "support/crash_program.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

/// The report, made in 2 GB, of the bytes that a Python expression on tools/benchmark/crafted.py gives.
Report report_of_crafted(const std::string& expression) {
  const std::string python = "from crafted import *; open('input', 'wb').write(" + expression + ")";
  must("PYTHONPATH=" + shell_quoted(source_path("tools/benchmark")) + " python3 -B -c " + shell_quoted(python));
  return read_json_report(shell("ulimit -v 2097152; coretriage --json input").out);
}

std::string read_real_core() {
  return "open('" + crash_program("int main(void) { return *(volatile int*)0; }", {"gcc"}).core + "', 'rb').read()";
}

TEST(PastALimit, TheRefusalNamesIt) {
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"exception_dump(70000)", "limit of 65536"},
      {"exception_dump(1400000)", "limit is 16.0 MiB"},
      {"exception_dump(1, rank=65)", "limit of 64"},
      {R"(b'{"schema": 1, "crashes": ' + b'[' * 100000)", "more than 64 deep"},
      {"tar([('a/' * 200 + 'job.log', b'x')])", "more than 100 deep"},
      {"zstd_of_zeros(3 << 30)", "limit of 2.0 GiB"}};
  for (const auto& [input, message] : refusals) {
    EXPECT_THAT(report_of_crafted(input).errors, ElementsAre(Field(&InputError::message, HasSubstr(message))));
  }
}

TEST(PastALimit, TheRestIsReadWithAWarning) {
  EXPECT_THAT(report_of_crafted("npu_core(registers=70000)").crashes.at(0).warnings,
              Contains(HasSubstr("limit of 65536")));
  EXPECT_THAT(report_of_crafted("host_core(" + read_real_core() + ", modules=20001)").crashes.at(0).warnings,
              Contains(HasSubstr("first 20000 modules")));
}

TEST(BelowTheLimits, MappedDataFilesDoNotHideTheLibraries) {
  const Crash crash = report_of_crafted("host_core(" + read_real_core() + ", data_files=30000)").crashes.at(0);
  EXPECT_EQ(crash.user_frame.value_or(Frame{}).function, "main");
  EXPECT_THAT(crash.warnings, testing::IsEmpty());
}

TEST(BelowTheLimits, EveryThreadAndTensorIsReported) {
  EXPECT_EQ(report_of_crafted("host_core(" + read_real_core() + ", threads=500, segments=70000)")
                .crashes.at(0)
                .threads.size(),
            501);
  EXPECT_EQ(report_of_crafted("npu_core(regions=2000)").crashes.at(0).tensors.size(), 2000);
}

}  // namespace
}  // namespace coretriage::test
