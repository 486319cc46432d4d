#include "triage/annotate.h"

#include "model/text.h"
#include "symbols/ownership.h"

namespace coretriage::pipeline {
namespace {

void for_each_stack(Crash& crash, const auto& visit) {
  for (Unit& thread : crash.threads) visit(thread.frames);
  for (Unit& core : crash.cores) {
    visit(core.frames);
    for (UnitFault& fault : core.core.other_faults) visit(fault.frames);
  }
  for (SanitizerRecord& record : crash.records) {
    visit(record.frames);
    for (SanitizerAccess& access : record.accesses) visit(access.frames);
  }
}

}  // namespace

void annotate(Crash& crash, Workspace& workspace) {
  const SearchOptions& options = workspace.options.search;
  for_each_stack(crash, [&](std::vector<Frame>& frames) {
    symbols::assign_origins(frames, options);
    if (options.source_map.empty()) return;
    for (Frame& frame : frames) frame.file = symbols::map_source_path(frame.file, options);
    // The recorded path tells whose code it is, but the user's globs may name the mapped one.
    symbols::assign_origins(frames, options);
  });
  find_user_line(crash, workspace);
}

void find_user_line(Crash& crash, Workspace& workspace) {
  const std::vector<Frame>& frames = crash.focus_frames();
  const auto index = find_user_frame(frames);
  crash.user_frame = index ? std::optional(frames[*index]) : std::nullopt;
  crash.excerpt = index ? quote_source(frames[*index], crash.source, workspace) : std::nullopt;
}

std::optional<Excerpt> quote_source(const Frame& frame, const std::string& source, Workspace& workspace,
                                    std::uint32_t radius) {
  return workspace.sources.excerpt(frame, radius, {directory_of(source)});
}

}  // namespace coretriage::pipeline
