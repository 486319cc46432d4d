#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>

#include "coretriage/capture.h"
#include "gate/grouping.h"

namespace coretriage {

void drop_echoes(Report& report, const CaptureResult& capture) {
  const auto is_output = [&](const std::string& source) {
    return std::ranges::find(capture.output_logs, source) != capture.output_logs.end();
  };
  std::set<std::string> signals;
  std::set<std::optional<std::int64_t>> pids;
  for (const Crash& crash : report.crashes) {
    const bool is_host = crash.kind == CrashKind::host_core || crash.kind == CrashKind::backtrace;
    if (!is_host || is_output(crash.source)) continue;
    signals.insert({crash.stop_reason, crash.host.final_signal});
    pids.insert(crash.pid);
  }
  std::erase_if(report.crashes, [&](const Crash& crash) {
    if (crash.kind != CrashKind::backtrace || !is_output(crash.source)) return false;
    // A stack that names its process may be of one that printed it and exited, as AddressSanitizer does.
    const bool of_another = crash.pid && !crash.focus_frames().empty() && !pids.contains(crash.pid);
    return !of_another && signals.contains(crash.stop_reason);
  });
  for (InputResult& input : report.inputs) {
    if (input.status != InputStatus::crash || !is_output(input.source)) continue;
    if (std::ranges::find(report.crashes, input.source, &Crash::source) == report.crashes.end()) {
      input.status = InputStatus::used;
    }
  }
  report.groups = gate::group_crashes(report.crashes);
}

}  // namespace coretriage
