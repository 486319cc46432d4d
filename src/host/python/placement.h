#pragma once

// A Python frame belongs just above the call of the C evaluator that runs it.

#include <cstddef>
#include <span>
#include <vector>

#include "host/python/frame_chain.h"
#include "host/python/interpreter.h"

namespace coretriage::host::python {

/// For each Python frame, the index of its evaluator call. Shorter than the frames where the native stack gives out.
using Places = std::vector<std::size_t>;

/// By the addresses on the C stack that the frames' records hold.
[[nodiscard]] Places place_by_anchors(std::span<const ChainedFrame> frames, std::span<const NativeCall> calls);
/// By counting the evaluator's calls, where each runs one frame. Empty if the counts disagree.
[[nodiscard]] Places place_by_counting(std::size_t frame_count, std::span<const NativeCall> calls,
                                       const InterpreterModule& module);

}  // namespace coretriage::host::python
