#pragma once

// The threads and cores beside the one in focus.

#include <string_view>
#include <vector>

#include "coretriage/model/crash.h"
#include "render/document.h"

namespace coretriage::rendering {

/// The error bits of a core with their meanings, its decoded error information, and where its other units failed.
/// Leaves out the bits that the cause has quoted.
[[nodiscard]] Section core_errors(const Crash& crash, const Unit& core, Extent extent);
/// The cores by stop reason and line, the bystanders last.
[[nodiscard]] Section cores_summary(const Crash& crash, Extent extent);
/// Where the threads other than the focus are, in a line.
[[nodiscard]] Section threads_summary(const Crash& crash);
/// One section for each distinct stack among the units other than the focus.
[[nodiscard]] std::vector<Section> other_stacks(const Crash& crash, Extent extent);
/// A row for each unit.
[[nodiscard]] Table unit_table(const std::vector<Unit>& units, std::string_view selected);

}  // namespace coretriage::rendering
