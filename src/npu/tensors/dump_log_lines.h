#pragma once

#include <string_view>

#include "coretriage/model/crash.h"

namespace coretriage::npu {

/// Takes what the log lines in a dump's header know: the stream, the task, the operator, and the addresses of
/// `crash.tensors`, which are recorded nowhere else.
void apply_dump_log_lines(std::string_view lines, Crash& crash);

}  // namespace coretriage::npu
