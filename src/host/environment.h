#pragma once

#include "host/notes.h"

namespace coretriage::host {

struct AddressRange {
  Address start = 0;
  Address end = 0;

  [[nodiscard]] bool holds(Address address) const { return address >= start && address < end; }
};

/// Where the strings of the process's environment lie, at the top of the main stack. If they cannot be told from the
/// command line's, the range covers both.
[[nodiscard]] AddressRange find_environment(const CoreFile& core, const ProcessNotes& notes);

}  // namespace coretriage::host
