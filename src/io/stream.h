#pragma once

#include <string>

#include "io/blob.h"

namespace coretriage::io {

/// All that a FIFO gives, or standard input for "-". Throws `Error` for a device, a socket or a missing file.
[[nodiscard]] Blob read_stream(const std::string& path);

}  // namespace coretriage::io
