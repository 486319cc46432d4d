// A stand-in for the Ascend C library, so that a kernel compiles with an ordinary clang for AArch64.
// It imitates the interface and the depth of inlining. The code is never run: each operation is one marker word,
// with the opcode that the operation has on a 910B.
#pragma once

#define __aicore__ __attribute__((always_inline))
#define __global__
#define ISSUE(word, a, b, c) asm volatile(".inst " #word : : "r"(a), "r"(b), "r"(c) : "memory")

using uint32_t = unsigned;
using GM_ADDR = unsigned char*;
using half = __fp16;

namespace AscendC {

template <class T>
struct GlobalTensor {
  __aicore__ void SetGlobalBuffer(T* start) { address = start; }
  __aicore__ GlobalTensor operator[](uint32_t offset) const { return {address + offset}; }
  T* address;
};

template <class T>
struct LocalTensor {
  uint32_t offset;
};

struct TQue {
  template <class T>
  __aicore__ LocalTensor<T> AllocTensor() {
    return {offset};
  }
  template <class T>
  __aicore__ void EnQue(LocalTensor<T>) {
    ISSUE(0x40a01080, 0, 0, 0);
  }
  template <class T>
  __aicore__ LocalTensor<T> DeQue() {
    ISSUE(0x40c01080, 0, 0, 0);
    return {offset};
  }
  template <class T>
  __aicore__ void FreeTensor(LocalTensor<T>) {}
  uint32_t offset;
};

struct TPipe {
  __aicore__ void InitBuffer(TQue& queue, uint32_t count, uint32_t bytes) {
    queue.offset = used;
    used += count * bytes;
  }
  uint32_t used = 0;
};

__aicore__ inline uint32_t GetBlockIdx() {
  unsigned long block;
  asm("mrs %0, tpidr_el0" : "=r"(block));
  return block;
}

__aicore__ inline void DataCopyGM2UBImpl(uint32_t to, const void* from, uint32_t bytes) {
  ISSUE(0x71000008, to, from, bytes);
}

__aicore__ inline void DataCopyUB2GMImpl(void* to, uint32_t from, uint32_t bytes) {
  ISSUE(0x70800010, to, from, bytes);
}

template <class T>
__aicore__ inline void DataCopy(LocalTensor<T> to, GlobalTensor<T> from, uint32_t count) {
  DataCopyGM2UBImpl(to.offset, from.address, count * sizeof(T));
}

template <class T>
__aicore__ inline void DataCopy(GlobalTensor<T> to, LocalTensor<T> from, uint32_t count) {
  DataCopyUB2GMImpl(to.address, from.offset, count * sizeof(T));
}

template <class T>
__aicore__ inline void Muls(LocalTensor<T> to, LocalTensor<T> from, float, uint32_t count) {
  ISSUE(0x97000001, to.offset, from.offset, count);
}

}  // namespace AscendC
