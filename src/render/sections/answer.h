#pragma once

// The top of a report: what happened, why, where, and what to change.

#include <cstdint>
#include <string_view>

#include "coretriage/model/crash.h"
#include "coretriage/render.h"
#include "render/document.h"

namespace coretriage::rendering {

/// The cause, the place with its source, the fix, and the further findings.
void add_answer(Article& article, const Crash& crash, Extent extent, const RenderOptions& options);
/// One finding, with all its evidence and its fix.
void add_finding(Article& article, const Finding& finding);
/// Whether `add_answer` has already shown `text`.
[[nodiscard]] bool answer_quotes(const Crash& crash, std::string_view text, Extent extent);

/// The lines within `radius` of `marked_line`, numbered, without the indentation that they share.
[[nodiscard]] Table source_listing(const Excerpt& excerpt, std::uint32_t marked_line, std::uint32_t radius);

}  // namespace coretriage::rendering
