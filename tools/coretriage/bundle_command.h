#pragma once

#include "arguments.h"

namespace coretriage::cli {

int bundle_command(const Arguments& arguments);

}  // namespace coretriage::cli
