#include "host/python/placement.h"

#include <unordered_map>

#include "host/python/version.h"

namespace coretriage::host::python {
namespace {

/// 0 if unknown.
Address frame_size(std::span<const NativeCall> calls, std::size_t index) {
  if (index + 1 >= calls.size() || calls[index].sp == 0 || calls[index + 1].sp < calls[index].sp) return 0;
  return calls[index + 1].sp - calls[index].sp;
}

enum class Callee { evaluator, unnamed, other };

std::vector<Callee> classify_calls(std::span<const NativeCall> calls, const InterpreterModule& module) {
  std::unordered_map<Address, Callee> known;
  std::vector<Callee> callees(calls.size(), Callee::other);
  for (std::size_t index = 0; index < calls.size(); ++index) {
    if (!calls[index].interpreter) continue;
    const auto [entry, added] = known.try_emplace(calls[index].pc, Callee::unnamed);
    const auto symbol = added ? module.binary->function_at(calls[index].pc - module.bias - 1) : std::nullopt;
    if (symbol) entry->second = symbol->name.starts_with(kEvaluator) ? Callee::evaluator : Callee::other;
    callees[index] = entry->second;
  }
  return callees;
}

}  // namespace

Places place_by_anchors(std::span<const ChainedFrame> frames, std::span<const NativeCall> calls) {
  Places places;
  std::size_t call = 0;
  for (const ChainedFrame& frame : frames) {
    while (call < calls.size() &&
           !(calls[call].interpreter && frame.anchor - calls[call].sp < frame_size(calls, call))) {
      ++call;
    }
    if (call == calls.size()) break;
    places.push_back(call);
  }
  return places;
}

Places place_by_counting(std::size_t frame_count, std::span<const NativeCall> calls, const InterpreterModule& module) {
  if (module.binary == nullptr) return {};
  const std::vector<Callee> callees = classify_calls(calls, module);
  Places places;
  for (std::size_t index = 0; index < calls.size(); ++index) {
    if (callees[index] == Callee::evaluator) places.push_back(index);
  }
  if (!places.empty() && places.size() < frame_count) {
    // The compiler moves the evaluator's rare paths elsewhere, and a stripped file has no name for them.
    const Address size = frame_size(calls, places.back());
    places.clear();
    for (std::size_t index = 0; index < calls.size(); ++index) {
      const bool rare_path = callees[index] == Callee::unnamed && size != 0 && frame_size(calls, index) == size;
      if (callees[index] == Callee::evaluator || rare_path) places.push_back(index);
    }
  }
  // The innermost call may not have entered its frame yet, as when the stack overflows.
  if (places.size() == frame_count + 1) places.erase(places.begin());
  return places.size() == frame_count ? places : Places{};
}

}  // namespace coretriage::host::python
