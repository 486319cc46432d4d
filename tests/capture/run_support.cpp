#include "capture/run_support.h"

#include "coretriage/json.h"
#include "support/command.h"
#include "support/paths.h"

namespace coretriage::test {

RunOutcome run_watched(const std::string& arguments, const std::string& before) {
  const Outcome outcome =
      shell("ulimit -S -c 0; rm -f report.json; " + before + " coretriage run --json -o report.json " + arguments);
  if (!std::filesystem::exists(scratch_path("report.json"))) throw std::runtime_error("no report: " + outcome.err);
  return {outcome.status, outcome.out, outcome.err, read_json_report(read_file(scratch_path("report.json")))};
}

void build_victim() {
  must("gcc -g -pthread " + shell_quoted(source_path("testdata/capture/victim.c")) + " -o victim");
}

}  // namespace coretriage::test
