#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "coretriage/model/crash.h"
#include "logs/sanitizer/block_set.h"

namespace coretriage::logs {

/// Past either limit a record is only counted, unless it is the first of its kind.
inline constexpr std::size_t kMaxDistinctRecords = 2000;
inline constexpr std::size_t kMaxRecordTextBytes = std::size_t{16} << 20;

/// The records of one log, with those that report the same fault at the same place folded together.
class RecordSet {
 public:
  void add(const SanitizerRecord& record);
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  /// Sets `counts` and `records`: the most severe first, and in the order of the run within one severity.
  void move_into(Crash& crash);

 private:
  struct Entry {
    SanitizerRecord record;
    BlockSet blocks;
    std::uint64_t run_order = 0;
  };

  [[nodiscard]] bool has_room_for(const SanitizerRecord& record) const;

  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> entry_of_key_;
  std::map<std::string, std::uint64_t> counts_;
  std::size_t text_bytes_ = 0;
  std::uint64_t last_serial_ = 0;
  std::uint64_t unlisted_ = 0;
};

}  // namespace coretriage::logs
