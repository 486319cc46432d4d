#include "coretriage/capture.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <list>

#include "capture/artifacts.h"
#include "capture/ascend_evidence.h"
#include "capture/casualty_report.h"
#include "capture/kernel_cores.h"
#include "capture/output_relay.h"
#include "capture/supervisor.h"
#include "coretriage/error.h"
#include "io/files.h"
#include "io/temporary.h"
#include "model/run_output.h"
#include "model/text.h"

namespace coretriage::capture {
namespace {

/// Makes this process the parent of every orphan below it, so that none leaves the tree.
struct OrphanAdoption {
  OrphanAdoption() { prctl(PR_SET_CHILD_SUBREAPER, 1); }
  OrphanAdoption(const OrphanAdoption&) = delete;
  OrphanAdoption& operator=(const OrphanAdoption&) = delete;
  ~OrphanAdoption() { prctl(PR_SET_CHILD_SUBREAPER, 0); }
};

/// A closed standard stream must not lend its number to one of our files. The command still finds it closed.
void reserve_standard_descriptors() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

bool is_inherited(int fd) { return fcntl(fd, F_GETFD) == 0; }

bool lead_to_same_file(int first, int second) {
  struct stat one {};
  struct stat other {};
  return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

/// Streams that lead to one place share a relay, which keeps their lines in order.
std::list<OutputRelay> relay_outputs(const std::string& folder, std::array<int, 2>& entrances) {
  std::list<OutputRelay> relays;
  const auto copy = [&](std::string_view name) { return folder + "/" + std::string(name); };
  const bool out = is_inherited(STDOUT_FILENO);
  const bool err = is_inherited(STDERR_FILENO);
  if (out && err && lead_to_same_file(STDOUT_FILENO, STDERR_FILENO)) {
    entrances.fill(relays.emplace_back(STDOUT_FILENO, copy(kMergedOutputName)).entrance());
    return relays;
  }
  if (out) entrances[0] = relays.emplace_back(STDOUT_FILENO, copy(kStandardOutputName)).entrance();
  if (err) entrances[1] = relays.emplace_back(STDERR_FILENO, copy(kStandardErrorName)).entrance();
  return relays;
}

bool ends_with_complaint_about_ptrace(const std::string& log) {
  constexpr std::size_t kTailBytes = 1 << 20;
  const io::Blob content = io::Files().try_map(log).value_or(io::Blob());
  return contains(content.text().substr(content.size() - std::min(content.size(), kTailBytes)),
                  "LeakSanitizer does not work under ptrace");
}

void collect_output(OutputRelay& relay, bool traced, CaptureResult& result) {
  relay.finish();
  result.evidence.push_back(relay.copy_path());
  result.output_logs.push_back(relay.copy_path());
  if (!relay.copy_error().empty()) {
    result.errors.push_back({relay.copy_path(), "part of the output was not scanned: " + relay.copy_error()});
  }
  if (traced && ends_with_complaint_about_ptrace(relay.copy_path())) {
    result.warnings.emplace_back("LeakSanitizer cannot run under a tracer: add --no-trace");
  }
}

void collect_crashes(const Artifacts& artifacts, CaptureResult& result) {
  result.evidence.insert(result.evidence.begin(), artifacts.cores().begin(), artifacts.cores().end());
  if (artifacts.casualties().empty()) return;
  const std::string path = artifacts.run_folder() + "/crashes-without-cores.json";
  try {
    write_casualty_report(artifacts.casualties(), path);
    result.evidence.push_back(path);
  } catch (const Error& error) {
    result.errors.push_back({artifacts.casualties().front().program,
                             std::string("it crashed or hung, and that could not be recorded: ") + error.what()});
  }
}

CaptureResult supervise(const CaptureOptions& options, Launch launch, Artifacts& artifacts,
                        std::list<OutputRelay>& relays) {
  const BlockedSignals signals;
  const OrphanAdoption adoption;
  const KernelCores kernel_cores;
  launch.added_environment.push_back(kernel_cores.mark());
  launch.signal_mask = signals.original_mask();
  launch.ignore_children = signals.children_were_ignored();

  Supervisor supervisor(options, signals, artifacts,
                        [&] { std::ranges::for_each(relays, &OutputRelay::match_window_size); });
  const auto run = [&] {
    HeldChild command(std::move(launch));
    std::ranges::for_each(relays, &OutputRelay::start);
    return supervisor.run(command);
  };
  // In a thread of its own, whose end frees the processes that are still traced.
  CaptureResult result = std::async(std::launch::async, run).get();
  if (!supervisor.traced()) artifacts.adopt_kernel_cores(kernel_cores.find());
  return result;
}

CaptureResult run_and_collect(const CaptureOptions& options, const std::string& folder) {
  Artifacts artifacts(folder);
  const AscendEvidence ascend(artifacts.run_folder());
  Launch launch{.command = options.command, .added_environment = ascend.environment()};
  std::list<OutputRelay> relays = relay_outputs(artifacts.run_folder(), launch.outputs);
  CaptureResult result = supervise(options, std::move(launch), artifacts, relays);
  result.evidence = ascend.collect();
  for (OutputRelay& relay : relays) collect_output(relay, options.trace, result);
  collect_crashes(artifacts, result);
  return result;
}

}  // namespace
}  // namespace coretriage::capture

namespace coretriage {

CaptureResult capture_crashes(const CaptureOptions& options) {
  if (options.command.empty()) throw Error("there is no command to run");
  capture::reserve_standard_descriptors();
  if (!options.artifacts.empty()) return capture::run_and_collect(options, options.artifacts);
  const auto folder = std::make_shared<io::TemporaryDirectory>();
  CaptureResult result = capture::run_and_collect(options, folder->path());
  result.temporary_files = folder;
  return result;
}

}  // namespace coretriage
