#pragma once

#include <string>
#include <vector>

#include "coretriage/doctor.h"
#include "symbols/symbolizer.h"

namespace coretriage::capture {

/// The limits, `core_pattern` and its target, `coredump_filter` and ptrace. `root` is as in `DoctorOptions`.
[[nodiscard]] std::vector<Check> check_host_cores(const std::string& root);
/// The variables that make CANN write an NPU core, and its folder.
[[nodiscard]] std::vector<Check> check_npu_cores(const std::string& root);
/// One check for the host code, if there is any, and one for the kernels.
[[nodiscard]] std::vector<Check> check_debug_info(const std::string& path, symbols::Symbolizer& symbolizer);

/// Whether this user can write a core to a folder, and whether there is room for one.
[[nodiscard]] Check check_folder(std::string id, const std::string& folder);

}  // namespace coretriage::capture
