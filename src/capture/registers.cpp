#include "capture/registers.h"

#include <sys/ptrace.h>
#include <sys/uio.h>

#include <array>
#include <cstdint>

namespace coretriage::capture {

std::string read_register_set(pid_t tid, unsigned note_type) {
  std::array<char, 16384> bytes;  // The largest, x86-64's extended state with AMX, has 11 KB.
  iovec range{bytes.data(), bytes.size()};
  if (ptrace(PTRACE_GETREGSET, tid, std::uintptr_t{note_type}, &range) != 0) return {};
  return {bytes.data(), range.iov_len};
}

}  // namespace coretriage::capture
