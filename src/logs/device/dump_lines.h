#pragma once

// What the exception dumper logs about the failed task: its tensors, its arguments and the files it wrote.

#include "logs/device/failure.h"
#include "logs/device/message.h"

namespace coretriage::logs {

/// A line that starts with "[AIC_INFO]".
void read_operator_info(const Message& message, Failure& failure);
/// A line that starts with "[Dump][Exception]".
void read_dumper_progress(const Message& message, Failure& failure);

}  // namespace coretriage::logs
