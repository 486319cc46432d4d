#pragma once

#include <algorithm>
#include <vector>

#include "coretriage/model/basics.h"

namespace coretriage::symbols {

/// Finds the values whose address ranges hold an address. Ranges may overlap.
template <class T>
class RangeIndex {
 public:
  void add(Address start, Address end, T value) {
    if (start < end) entries_.push_back({start, end, end, std::move(value)});
    sorted_ = false;
  }

  /// The innermost first; those with one start in the order they were added.
  [[nodiscard]] std::vector<T> find(Address address) {
    if (!sorted_) sort();
    std::vector<T> found;
    auto entry = std::ranges::upper_bound(entries_, address, {}, &Entry::start);
    while (entry != entries_.begin() && (--entry)->furthest_end > address) {
      if (entry->end > address) found.push_back(entry->value);
    }
    return found;
  }

 private:
  struct Entry {
    Address start;
    Address end;
    Address furthest_end;  ///< Of this entry and all before it.
    T value;
  };

  void sort() {
    std::ranges::reverse(entries_);
    std::ranges::stable_sort(entries_, {}, &Entry::start);
    Address furthest = 0;
    for (Entry& entry : entries_) entry.furthest_end = furthest = std::max(furthest, entry.end);
    sorted_ = true;
  }

  std::vector<Entry> entries_;
  bool sorted_ = true;
};

}  // namespace coretriage::symbols
