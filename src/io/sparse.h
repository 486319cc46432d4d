#pragma once

// Most of a typical core is zeros, which need neither time nor disk.

#include <cstdint>

#include "io/bytes.h"

namespace coretriage::io {

[[nodiscard]] bool is_all_zero(Bytes bytes);

/// Writes to a new part of a file, leaving holes for long runs of zeros. `set_file_size` must follow at the end.
void write_sparse(int fd, std::uint64_t offset, Bytes bytes);
void set_file_size(int fd, std::uint64_t size);

}  // namespace coretriage::io
