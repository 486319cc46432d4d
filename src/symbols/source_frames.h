#pragma once

#include <vector>

#include "coretriage/model/frame.h"
#include "symbols/function_namer.h"
#include "symbols/scope_finder.h"

namespace coretriage::symbols {

/// Which row of a line table counts when several have one address.
enum class RowChoice {
  last,       ///< As LLVM's tools, and so the Ascend toolkit, choose.
  statement,  ///< As gdb chooses: GCC can give the last row the line of a closing brace.
};

/// The frames at an address, innermost first. Never empty; what the debug information does not say stays blank.
[[nodiscard]] std::vector<Frame> source_frames(elf::DwarfFile& dwarf, FunctionNamer& namer, const Scopes& scopes,
                                               Address address, RowChoice choice);

}  // namespace coretriage::symbols
