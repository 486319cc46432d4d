#pragma once

// A sanitizer run is five logs, one for each check, which only their names tell apart.

#include "coretriage/model/report.h"
#include "render/crash_article.h"
#include "render/document.h"

namespace coretriage::rendering {

/// Which checks passed, failed or were not run, and in which layer a leak is. Adds nothing unless the inputs hold at
/// least two logs of a run.
void add_sanitizer_run(Article& article, const Report& report);

/// The analysis of one log: counts by kind, every record in the order of repair, and a checklist.
[[nodiscard]] Article sanitizer_analysis(const Incident& incident, const RenderOptions& options);

}  // namespace coretriage::rendering
