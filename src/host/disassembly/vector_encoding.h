#pragma once

#include <cstddef>
#include <optional>

#include "io/bytes.h"

namespace coretriage::host::disassembly {

/// What the VEX and EVEX encodings of x86-64 say of any instruction, known or not. Capstone 4 lacks many of those
/// that glibc's string functions use on processors with AVX-512, and bad pointers often fault just there.
struct VectorEncoding {
  std::size_t size = 0;
  bool evex = false;
  bool has_memory = false;
  std::optional<bool> stores;
  std::optional<unsigned> base;  ///< The register's number in the encoding: rax, rcx, rdx, rbx, ...
  bool base_only = false;        ///< The address is the base register and nothing else.
};

/// Nothing for an instruction in another encoding, or one that is cut off.
[[nodiscard]] std::optional<VectorEncoding> read_vector_encoding(io::Bytes code);

}  // namespace coretriage::host::disassembly
