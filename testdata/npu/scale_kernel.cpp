// y = x / 2, split evenly over the vector cores.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kTileLength = 128;

struct ScaleTiling {
  uint32_t totalLength;
  uint32_t blockLength;  // totalLength / blocks, rounded up to whole tiles
};

class KernelScale {
 public:
  __aicore__ void Init(GM_ADDR x, GM_ADDR y, const ScaleTiling& tiling) {
    const uint32_t start = GetBlockIdx() * tiling.blockLength;
    tiles = tiling.blockLength / kTileLength;
    xGm.SetGlobalBuffer(reinterpret_cast<half*>(x) + start);
    yGm.SetGlobalBuffer(reinterpret_cast<half*>(y) + start);
    pipe.InitBuffer(inQueue, 2, kTileLength * sizeof(half));
    pipe.InitBuffer(outQueue, 2, kTileLength * sizeof(half));
  }

  __aicore__ void Process() {
    for (uint32_t tile = 0; tile < tiles; ++tile) {
      CopyIn(tile);
      Compute();
      CopyOut(tile);
    }
  }

 private:
  __aicore__ void CopyIn(uint32_t tile) {
    LocalTensor<half> x = inQueue.AllocTensor<half>();
    DataCopy(x, xGm[tile * kTileLength], kTileLength);
    inQueue.EnQue(x);
  }

  __aicore__ void Compute() {
    LocalTensor<half> x = inQueue.DeQue<half>();
    LocalTensor<half> y = outQueue.AllocTensor<half>();
    Muls(y, x, 0.5f, kTileLength);
    outQueue.EnQue(y);
    inQueue.FreeTensor(x);
  }

  __aicore__ void CopyOut(uint32_t tile) {
    LocalTensor<half> y = outQueue.DeQue<half>();
    DataCopy(yGm[tile * kTileLength], y, kTileLength);
    outQueue.FreeTensor(y);
  }

  TPipe pipe;
  TQue inQueue, outQueue;
  GlobalTensor<half> xGm, yGm;
  uint32_t tiles;
};

extern "C" __global__ void scale_custom(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {
  KernelScale op;
  op.Init(x, y, *reinterpret_cast<const ScaleTiling*>(tiling));
  op.Process();
}
