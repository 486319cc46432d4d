#include "diagnose/device/launch.h"

#include <fmt/core.h>

#include <algorithm>

#include "diagnose/device/cores.h"
#include "diagnose/device/evidence.h"
#include "model/device_names.h"
#include "model/text.h"

namespace coretriage::diagnose {

bool is_communication_kernel(const Crash& crash) {
  return contains_any(operator_spelling(crash.kernel),
                      {"moedistribute", "allreduce", "allgather", "reducescatter", "alltoall", "hccl"});
}

bool is_built_in_kernel(const Crash& crash) {
  return !crash.user_frame && contains_any(crash.kernel, {"_high_performance", "_high_precision"});
}

std::optional<std::string> bounds_trap_code(const Crash& crash) {
  const auto is_bounds_trap = [](const std::string& code) {
    return is_any_of(code, {"507042", "507043", "507044", "507045"});
  };
  if (is_bounds_trap(crash.error_code)) return crash.error_code;
  const auto found = std::ranges::find_if(crash.log.codes, is_bounds_trap);
  if (found != crash.log.codes.end()) return *found;
  constexpr std::uint32_t kFirstTaskCode = 0x10a;
  const std::uint32_t offset = crash.log.task_code.value_or(0) - kFirstTaskCode;
  return offset < 4 ? std::optional(std::to_string(507042 + offset)) : std::nullopt;
}

const LogEvent* trap_event(const Crash& crash) {
  if (has_error_bits(crash)) return nullptr;
  const LogEvent* event =
      first_event(crash, {LogEventKind::kernel_trap, LogEventKind::kernel_exception, LogEventKind::kernel_timeout});
  if (event == nullptr || event->kind == LogEventKind::kernel_timeout) return nullptr;
  // An exception is a trap only if it is known that no core has an error bit.
  const bool is_trap = event->kind == LogEventKind::kernel_trap || (!crash.cores.empty() && error_bits_known(crash));
  return is_trap ? event : nullptr;
}

std::string first_failure_evidence(const PeerFailure& peer) {
  std::string text = "Another process";
  if (peer.pid) text = fmt::format("Process {}", *peer.pid);
  if (peer.device) text = fmt::format("Device {}", *peer.device);
  if (peer.rank) text = fmt::format("Rank {}", *peer.rank);
  text += " failed first";
  if (!peer.time.empty()) text += ", at " + peer.time;
  const std::string& reason = peer.stop_reason.empty() ? peer.error_code : peer.stop_reason;
  if (!reason.empty()) text += ", with " + reason;
  if (!peer.kernel.empty()) text += " in kernel " + peer.kernel;
  return peer.source.empty() ? text : fmt::format("{} ({})", text, peer.source);
}

}  // namespace coretriage::diagnose
