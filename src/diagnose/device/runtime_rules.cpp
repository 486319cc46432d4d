#include <fmt/core.h>

#include <array>

#include "diagnose/device/device_rules.h"
#include "diagnose/device/evidence.h"

namespace coretriage::diagnose {
namespace {

std::optional<Match> no_current_context(const Crash& crash) {
  return match_first_error(crash, LogEventKind::no_context, Confidence::certain);
}

std::optional<Match> device_out_of_memory(const Crash& crash) {
  return match_first_error(crash, LogEventKind::out_of_memory, Confidence::certain);
}

std::optional<Match> operator_unavailable(const Crash& crash) {
  if (!crash.cores.empty()) return std::nullopt;
  auto match = match_first_error(crash, LogEventKind::operator_unavailable, Confidence::likely);
  if (match && !crash.log.operator_name.empty()) {
    match->title = fmt::format("Operator {} is not installed for this chip and CANN version", crash.log.operator_name);
  }
  return match;
}

constexpr auto kRuntimeRules = std::to_array<Rule>({
    {"no-current-context", Rank::fault, no_current_context, "A thread called the runtime without a current context",
     "A context belongs to the thread that set it. A new thread has none, and neither has any thread once the device "
     "has been reset or ACL finalized.",
     "Call aclrtSetDevice or aclrtSetCurrentContext on this thread before any other ACL call, and make no calls after "
     "aclrtResetDevice or aclFinalize."},
    {"device-out-of-memory", Rank::fault, device_out_of_memory, "The device ran out of memory",
     "An allocation did not fit: the workload is too large, memory is fragmented or leaked, or another process holds "
     "it. A device that has already failed gives the same code, which then means nothing.",
     "See with `npu-smi info` whether another process holds the device. If none does, lower the batch size, the "
     "sequence length or the cache size."},
    {"operator-unavailable", Rank::fault, operator_unavailable,
     "An operator is not installed for this chip and CANN version",
     "CANN found no kernel or no tiling function for an operator, so nothing ran on the device. The kernels package is "
     "missing or does not match, or this chip lacks the operator.",
     "Install the kernels package that matches this chip and this CANN version, and source its set_env.sh. For a "
     "custom "
     "operator, check ASCEND_CUSTOM_OPP_PATH."},
});

}  // namespace

std::span<const Rule> runtime_rules() { return kRuntimeRules; }

}  // namespace coretriage::diagnose
