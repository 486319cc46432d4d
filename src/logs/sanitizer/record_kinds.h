#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace coretriage::logs {

inline constexpr std::array<std::string_view, 4> kSeverities{"critical", "medium", "low", "info"};

/// The stop reason of a sanitizer log that has no record, and yet is no pass.
inline constexpr std::string_view kIncompleteReason = "incomplete";

struct RecordKind {
  std::string_view id;
  std::string_view head;  ///< How its first line goes on after the level. Empty if it has no such line.
  std::string_view tool;
  std::string_view severity;
  std::string_view findings;  ///< The ids that it can lead to, separated by spaces.
  std::string_view meaning;
};

inline constexpr auto kRecordKinds = std::to_array<RecordKind>({
    {"illegal_read", "illegal read", "memcheck", "critical",
     "gm-out-of-bounds ub-out-of-bounds cube-buffer-out-of-bounds datacopy-count-in-bytes",
     "A read outside every buffer. The size counts only the bytes that lie outside"},
    {"illegal_write", "illegal write", "memcheck", "critical",
     "gm-out-of-bounds ub-out-of-bounds cube-buffer-out-of-bounds datacopy-count-in-bytes",
     "A write outside every buffer. The size counts only the bytes that lie outside"},
    {"illegal_free", "illegal free", "memcheck", "critical", "illegal-free illegal-free-after-overwrite",
     "A free of an address that is not the start of a live allocation"},
    {"misaligned_access", "misaligned access", "memcheck", "critical", "misaligned-access",
     "An address or a length that is not a multiple of what the instruction needs"},
    {"memory_leak", "", "memcheck", "medium", "device-memory-leak",
     "Device memory that was still allocated when the program ended"},
    {"out_of_bounds", "out of bounds", "memcheck", "medium", "cross-core-race",
     "Despite its name: two cores wrote the same bytes of global memory"},
    {"unused_memory", "Unused memory", "memcheck", "low", "", "Device memory that was allocated and never touched"},
    {"non_default_mask", "", "memcheck", "info", "",
     "A vector instruction ran under a mask that leaves elements out, which may well be intended"},
    {"internal_error", "internal error", "memcheck", "info", "incomplete-check",
     "The sanitizer itself failed on an operation, which therefore went unchecked"},
    {"uninitialized_read", "uninitialized read", "initcheck", "low", "uninitialized-read",
     "A read of bytes that nothing had written"},
    {"data_race", "Potential ", "racecheck", "critical", "pipeline-race cross-core-race",
     "Two accesses to the same bytes, at least one of them a write, with nothing to order them"},
    {"missing_dcci", "Missing DCCI", "racecheck", "critical", "cross-core-race",
     "One core reads what another wrote through its data cache, and the caches were not flushed in between"},
    {"unpaired_flag", "Unpaired ", "synccheck", "medium", "unpaired-flag", "A flag that was set and never waited for"},
    {"redundant_flag", "Redundant ", "synccheck", "low", "unpaired-flag",
     "The same flag was set, or waited for, twice in a row"},
    {"divergent_threads", "Divergent thread", "synccheck", "critical", "kernel-deadlock",
     "The threads of a SIMT block did not all reach the same barrier"},
    {"deadlock", "kernel locked up", "synccheck", "critical", "kernel-deadlock",
     "Pipes wait for flags or barriers that nothing is left to signal"},
    {"register_not_reset", "", "the register check", "low", "",
     "A kernel left a control register changed, and the next kernel on that core inherits it"},
});

/// Requires: `id` is in the table.
constexpr const RecordKind& record_kind(std::string_view id) {
  return *std::ranges::find(kRecordKinds, id, &RecordKind::id);
}

}  // namespace coretriage::logs
