#pragma once

#include "session.h"
#include "words.h"

namespace coretriage::cli::shell {

/// `x/4xg ADDRESS` as in gdb, or `x -m UB -f float16[] -s 64 -c 2 ADDRESS` as in msDebug.
void examine_memory(Session& session, Words words);

}  // namespace coretriage::cli::shell
