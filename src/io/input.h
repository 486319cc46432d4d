#pragma once

#include <string>

#include "io/blob.h"

namespace coretriage::io {

/// One file for a reader, already unpacked if it was compressed.
struct Input {
  std::string name;  ///< For the report: the path as given, or "archive/member".
  std::string path;  ///< For `Files`, to look beside it. Empty for standard input.
  Blob content;
};

}  // namespace coretriage::io
