#pragma once

#include <cstdint>
#include <vector>

#include "coretriage/model/report.h"
#include "coretriage/render.h"
#include "render/document.h"

namespace coretriage::rendering {

/// A signature with the crash that is shown for it.
struct Incident {
  const Group* group = nullptr;  ///< Null for a crash on its own.
  const Crash* example = nullptr;

  [[nodiscard]] bool known() const { return group != nullptr && group->known; }
  [[nodiscard]] std::uint64_t count() const { return group == nullptr ? 1 : group->count; }
};

/// One for each group, in the order in which to read them: consequences and known signatures come last.
[[nodiscard]] std::vector<Incident> incidents_of(const Report& report);

/// Everything that is said of one crash, the answer first.
[[nodiscard]] Article crash_article(const Incident& incident, Extent extent, const RenderOptions& options);
/// What `Extent::screen` cuts short, in full, apart from the stacks.
[[nodiscard]] Article full_detail(const Crash& crash);
/// How often the signature was seen, and whether the baseline knows it.
void add_signature(Article& article, const Incident& incident, Extent extent, const RenderOptions& options);

}  // namespace coretriage::rendering
