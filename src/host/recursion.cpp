#include "host/recursion.h"

#include <algorithm>

namespace coretriage::host {
namespace {

constexpr std::size_t kMaxCycleLength = 256;
constexpr std::size_t kMinRepeats = 3;
/// A shallow recursion is easier to read, and to step through, as it is.
constexpr std::size_t kMinFoldedFrames = 32;

struct Cycle {
  std::size_t length = 1;
  std::size_t repeats = 1;

  [[nodiscard]] std::size_t frames() const { return length * repeats; }
};

/// The shortest cycle at the start of `keys` that is worth folding, or a single frame.
Cycle leading_cycle(std::span<const std::uint64_t> keys) {
  if (keys.size() < kMinFoldedFrames) return {};
  for (std::size_t length = 1; length <= kMaxCycleLength && length * kMinRepeats <= keys.size(); ++length) {
    if (keys[length] != keys[0]) continue;
    const auto differs = std::mismatch(keys.begin() + static_cast<std::ptrdiff_t>(length), keys.end(), keys.begin()).first;
    const Cycle cycle{length, static_cast<std::size_t>(differs - keys.begin()) / length};
    if (cycle.repeats >= kMinRepeats && cycle.frames() >= kMinFoldedFrames) return cycle;
  }
  return {};
}

}  // namespace

FoldedStack fold_recursion(std::span<const std::uint64_t> keys, std::size_t limit) {
  const std::size_t tail = limit / 5;
  FoldedStack stack;
  std::size_t next = 0;
  while (next < keys.size()) {
    const Cycle cycle = leading_cycle(keys.subspan(next));
    if (stack.kept.size() + cycle.length + tail > limit) break;
    for (std::size_t member = 0; member < cycle.length; ++member) {
      stack.kept.push_back({next + member, cycle.repeats > 1 ? cycle.repeats : 0});
    }
    next += cycle.frames();
  }
  if (keys.size() - next > tail) stack.omitted = keys.size() - next - tail;
  for (next += stack.omitted; next < keys.size(); ++next) stack.kept.push_back({next});
  return stack;
}

}  // namespace coretriage::host
