#pragma once

#include <vector>

#include "coretriage/model/frame.h"
#include "coretriage/options.h"

namespace coretriage::symbols {

/// Sets the `origin` of each frame of one stack from its file, module and name, and from the user's globs.
/// An origin that a reader has set already is changed by the globs alone.
void assign_origins(std::vector<Frame>& frames, const SearchOptions& options);

}  // namespace coretriage::symbols
