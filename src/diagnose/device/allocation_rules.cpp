#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "diagnose/device/device_rules.h"
#include "diagnose/device/evidence.h"
#include "diagnose/device/record_evidence.h"
#include "model/text.h"

namespace coretriage::diagnose {
namespace {

std::optional<Match> device_memory_leak(const Crash& crash) {
  auto match = match_records(crash, {"memory_leak"});
  if (!match) return std::nullopt;
  std::uint64_t bytes = 0;
  std::uint64_t allocations = 0;
  for (const SanitizerRecord& record : crash.records) {
    if (record.kind != "memory_leak") continue;
    bytes += record.total_bytes.value_or(0);
    allocations += record.count;
  }
  match->title =
      fmt::format("Device memory was never freed: {} in {}", byte_size(bytes), counted(allocations, "allocation"));
  return match;
}

const SanitizerRecord* first_overwrite(const Crash& crash) {
  const auto found = std::ranges::find(crash.records, "illegal_write", &SanitizerRecord::kind);
  return found == crash.records.end() ? nullptr : &*found;
}

/// Records of one severity, as these two kinds are, stand in the order of the run.
bool is_after(const SanitizerRecord& record, const SanitizerRecord* write) {
  return write != nullptr && write < &record;
}

std::optional<Match> illegal_free(const Crash& crash) {
  const SanitizerRecord* write = first_overwrite(crash);
  return match_records(crash, [write](const SanitizerRecord& record) {
    return record.kind == "illegal_free" && !is_after(record, write);
  });
}

std::optional<Match> illegal_free_after_overwrite(const Crash& crash) {
  const SanitizerRecord* write = first_overwrite(crash);
  auto match = match_records(crash, [write](const SanitizerRecord& record) {
    return record.kind == "illegal_free" && is_after(record, write);
  });
  if (!match) return std::nullopt;
  match->confidence = write->space == "GM" ? Confidence::likely : Confidence::possible;
  match->evidence.push_back("It comes after the " + record_evidence(*write));
  return match;
}

constexpr auto kAllocationRules = std::to_array<Rule>({
    {"device-memory-leak", Rank::fault, device_memory_leak, "Device memory was never freed",
     "An allocation was still live when the program ended. A framework's memory pool is reported too, and is harmless. "
     "A leak that --check-device-heap sees and --check-cann-heap does not is inside CANN.",
     "Pair each aclrtMalloc with aclrtFree, on error paths too; in kernels, AllocTensor with FreeTensor and EnQue with "
     "DeQue. A pool that a framework keeps until exit can be ignored."},
    {"illegal-free", Rank::fault, illegal_free,
     "Device memory was freed twice, or at an address that was never allocated",
     "The address passed to a free is not the start of a live allocation: it was freed before, or has an offset added.",
     "Free each allocation once, passing the very address that the allocator returned."},
    {"illegal-free-after-overwrite", Rank::consequence, illegal_free_after_overwrite,
     "A free failed after an illegal write, which may have caused it",
     "A write outside its buffer can damage what a later free relies on. The free is then a symptom, and goes away "
     "with the write.",
     "Fix the illegal write first, then run the sanitizer again. Look into the free only if it is still reported."},
});

}  // namespace

std::span<const Rule> allocation_rules() { return kAllocationRules; }

}  // namespace coretriage::diagnose
