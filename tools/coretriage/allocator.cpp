#include "allocator.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

namespace coretriage::cli {

void tune_allocator() {
#ifdef __GLIBC__
  constexpr int kHugePage = 2 << 20;
  constexpr int kReserved = 64 << 20;
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 2 * kReserved);

  // Grows the heap once, without touching it.
  mallopt(M_TOP_PAD, kReserved);
  const auto start = reinterpret_cast<std::uintptr_t>(sbrk(0));
  void* volatile block = std::malloc(kHugePage / 2);
  std::free(block);
  const auto end = reinterpret_cast<std::uintptr_t>(sbrk(0));
  mallopt(M_TOP_PAD, kHugePage / 2);

  // A small run stays in the first pages, which are cheaper to clear.
  const std::uintptr_t huge_from = (start / kHugePage + 2) * kHugePage;
  if (huge_from < end) madvise(reinterpret_cast<void*>(huge_from), end - huge_from, MADV_HUGEPAGE);
#endif
}

}  // namespace coretriage::cli
