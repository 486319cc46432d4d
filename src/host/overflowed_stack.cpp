#include "host/overflowed_stack.h"

#include <algorithm>

namespace coretriage::host {
namespace {

bool same_call(const Frame& left, const Frame& right) {
  return left.function == right.function && left.file == right.file && left.line == right.line &&
         (!left.function.empty() || left.pc == right.pc);
}

std::size_t shortest_period(std::span<const Frame> cycle) {
  for (std::size_t period = 1; period < cycle.size(); ++period) {
    if (cycle.size() % period == 0 &&
        std::ranges::equal(cycle.subspan(period), cycle.first(cycle.size() - period), same_call))
      return period;
  }
  return cycle.size();
}

template <class T>
void erase_between(std::vector<T>& items, std::size_t first, std::size_t last) {
  items.erase(items.begin() + static_cast<std::ptrdiff_t>(first), items.begin() + static_cast<std::ptrdiff_t>(last));
}

}  // namespace

void show_recursion_once(Backtrace& backtrace) {
  std::vector<Frame>& frames = backtrace.frames;
  const auto deepest = std::ranges::max_element(frames, {}, &Frame::repeat);
  if (deepest == frames.end() || deepest->repeat == 0) return;
  const std::span<const Frame> fold(deepest, std::find_if(deepest, frames.end(), [&](const Frame& frame) {
                                      return frame.repeat != deepest->repeat;
                                    }));
  const std::size_t period = shortest_period(fold);
  const std::vector<Frame> cycle(fold.end() - static_cast<std::ptrdiff_t>(period), fold.end());
  const auto start = static_cast<std::size_t>(deepest - frames.begin());
  const auto member_at = [&](std::size_t index) -> const Frame& {
    return cycle[(index + period - start % period) % period];
  };

  std::size_t first = start;
  while (first > 0 && !frames[first - 1].after_fault && !frames[first - 1].function.empty() &&
         frames[first - 1].function == member_at(first - 1).function) {
    --first;
  }
  std::size_t last = start + fold.size();
  while (last < frames.size() && same_call(frames[last], member_at(last))) ++last;
  const std::uint64_t repeat = ((deepest->repeat - 1) * fold.size() + last - first) / period;

  for (std::size_t index = first; index < first + period; ++index) {
    Frame member = member_at(index);
    member.pc = frames[index].pc;
    member.offset = frames[index].offset;
    member.found_by = frames[index].found_by;
    member.inlined = member.inlined && index + 1 < first + period;
    member.repeat = repeat;
    frames[index] = std::move(member);
  }
  erase_between(frames, first + period, last);
  erase_between(backtrace.sources, first + period, last);
}

}  // namespace coretriage::host
