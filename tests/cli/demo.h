#pragma once

#include <string>

#include "support/command.h"
#include "support/paths.h"

namespace coretriage::test {

inline std::string demo_core() { return source_path("testdata/npu/scale_custom.core"); }

/// Copies the demo core into the scratch folder.
inline void copy_demo_core(const std::string& name) { write_file(scratch_path(name), read_file(demo_core())); }

}  // namespace coretriage::test
