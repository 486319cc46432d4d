#pragma once

#include <string>
#include <vector>

#include "coretriage/model/frame.h"

namespace coretriage::gate {

struct StackContext {
  bool on_device = false;
  bool overflowed = false;
};

/// The functions that tell this stack from those of other bugs, innermost first and each once: the user's, or if there
/// are none, those of libraries. Never the system's, whose names come and go with its debug files.
[[nodiscard]] std::vector<std::string> meaningful_functions(const std::vector<Frame>& frames,
                                                            StackContext context = {});

}  // namespace coretriage::gate
