#pragma once

#include <string_view>

#include "coretriage/model/crash.h"

namespace coretriage::npu {

/// Takes what only the name `<kernel>.<stream>.<task>.<time>.core` records, and the kernel if the crash has none.
/// A file that was renamed gives nothing.
void read_core_name(std::string_view path, Crash& crash);

}  // namespace coretriage::npu
