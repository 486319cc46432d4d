#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "render/document.h"

namespace coretriage::rendering {

struct TextStyle {
  bool color = false;
  std::size_t width = 120;
};

/// Lines that are safe for a terminal, each ended by a newline.
[[nodiscard]] std::string as_text(const std::vector<Article>& articles, const TextStyle& style);

}  // namespace coretriage::rendering
