#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "host/python/interpreter.h"
#include "host/python/layout.h"

namespace coretriage::host::python {

/// The interpreter's records of its threads, by the native thread that each belongs to.
class ThreadStates {
 public:
  /// `runtime` is the address of `_PyRuntime`. Without it, the records are found through the threads' stacks.
  ThreadStates(const io::AddressSpace& memory, std::uint16_t machine, const Layout& layout,
               std::optional<Address> runtime);

  /// A thread has one record for each subinterpreter that it has entered, the newest first.
  [[nodiscard]] std::vector<Address> of(const NativeThread& thread);
  [[nodiscard]] bool empty() const { return seen_.empty(); }

 private:
  void add_interpreter(Address interpreter);
  void search_stack(const NativeThread& thread);
  [[nodiscard]] std::vector<Address> known_for(const NativeThread& thread) const;
  [[nodiscard]] std::optional<std::int64_t> tid_of(Address state) const;
  [[nodiscard]] bool is_near_thread_pointer(Address state, const NativeThread& thread) const;

  const io::AddressSpace& memory_;
  std::uint16_t machine_;
  const Layout& layout_;
  bool complete_ = false;
  std::set<Address> seen_;
  std::multimap<std::int64_t, Address> by_tid_;
  std::multimap<Address, Address> by_pthread_;
};

}  // namespace coretriage::host::python
