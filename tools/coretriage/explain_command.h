#pragma once

#include "arguments.h"

namespace coretriage::cli {

/// Says what each code or name means, what usually causes it, and what to do next.
int explain_command(const Arguments& arguments);

}  // namespace coretriage::cli
