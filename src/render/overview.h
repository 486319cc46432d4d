#pragma once

// What is said of a run as a whole.

#include <span>
#include <vector>

#include "coretriage/render.h"
#include "render/crash_article.h"
#include "render/document.h"

namespace coretriage::rendering {

/// "3 crashes with 2 signatures in 5 inputs", or that there is none. Says so if evidence was lost.
[[nodiscard]] Line verdict_of(const Report& report, const RenderOptions& options);
/// The verdict, a row for each signature if there are several, a sanitizer run's checks, and the unreadable inputs.
[[nodiscard]] Article full_overview(const Report& report, const std::vector<Incident>& incidents,
                                    const RenderOptions& options);
/// The incidents that get an example below the overview.
[[nodiscard]] std::span<const Incident> examples_among(const std::vector<Incident>& incidents,
                                                       const RenderOptions& options);
/// How many examples were left out, and what became of each input if that was asked.
[[nodiscard]] Article closing_article(const Report& report, const std::vector<Incident>& incidents,
                                      const RenderOptions& options);

/// The text report. A single crash has no overview, and several signatures get a brief example each.
[[nodiscard]] std::vector<Article> terminal_articles(const Report& report, const RenderOptions& options);

}  // namespace coretriage::rendering
