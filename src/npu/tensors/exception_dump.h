#pragma once

// The tensors that the CANN runtime saves when a task fails: a protobuf header, then their bytes.

#include <cstdint>
#include <optional>

#include "coretriage/model/crash.h"
#include "coretriage/options.h"
#include "io/files.h"
#include "io/input.h"

namespace coretriage::npu {

/// The format has no magic number, so this parses as much of the header as `head` holds.
/// `file_size` is unknown for a file that is still compressed.
[[nodiscard]] bool looks_like_exception_dump(io::Bytes head, std::optional<std::uint64_t> file_size);

/// Looks beside the input for mapping.csv and the kernel's .json. Throws `Error` if the header is unreadable.
[[nodiscard]] Crash read_exception_dump(const io::Input& input, io::Files& files, const TensorOptions& options);

}  // namespace coretriage::npu
