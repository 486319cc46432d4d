#include "host/python/thread_states.h"

#include <elf.h>

#include <algorithm>

namespace coretriage::host::python {
namespace {

constexpr std::size_t kMaxInterpreters = 1024;
constexpr std::size_t kMaxThreadStates = 100'000;
constexpr Address kMaxStackSearchBytes = 64 << 10;
/// glibc's `struct pthread` starts at the thread pointer on x86-64, and ends there on aarch64.
constexpr Address kMaxPthreadBytes = 4096;

/// Where `struct pthread` holds the kernel's thread id. Debuggers depend on it, and it has not moved in decades.
constexpr Address pthread_tid_offset(std::uint16_t machine) { return machine == EM_X86_64 ? 720 : 208; }

}  // namespace

ThreadStates::ThreadStates(const io::AddressSpace& memory, std::uint16_t machine, const Layout& layout,
                           std::optional<Address> runtime)
    : memory_(memory), machine_(machine), layout_(layout) {
  Address interpreter = runtime ? memory.word(*runtime + layout.runtime_interpreters).value_or(0) : 0;
  for (std::size_t count = 0; interpreter != 0 && count < kMaxInterpreters; ++count) {
    add_interpreter(interpreter);
    interpreter = memory.word(interpreter + layout.interpreter_next).value_or(0);
  }
  complete_ = !empty();
}

void ThreadStates::add_interpreter(Address interpreter) {
  Address state = memory_.word(interpreter + layout_.interpreter_threads).value_or(0);
  while (memory_.word(state + kThreadInterpreter) == interpreter && seen_.size() < kMaxThreadStates &&
         seen_.insert(state).second) {
    if (const auto tid = tid_of(state)) by_tid_.emplace(*tid, state);
    by_pthread_.emplace(memory_.word(state + layout_.thread_pthread).value_or(0), state);
    state = memory_.word(state + kThreadNext).value_or(0);
  }
}

// The C library's record comes first: it is right after a fork too, and before 3.11 it is the only one.
std::optional<std::int64_t> ThreadStates::tid_of(Address state) const {
  const Address pthread = memory_.word(state + layout_.thread_pthread).value_or(0);
  const std::int32_t tid = memory_.read<std::int32_t>(pthread + pthread_tid_offset(machine_)).value_or(0);
  if (tid > 0) return tid;
  return layout_.thread_tid ? memory_.read<std::int64_t>(state + *layout_.thread_tid) : std::nullopt;
}

bool ThreadStates::is_near_thread_pointer(Address state, const NativeThread& thread) const {
  const auto pthread = memory_.word(state + layout_.thread_pthread);
  return pthread && thread.thread_pointer && *thread.thread_pointer - *pthread < kMaxPthreadBytes;
}

// Thread ids differ between the core and the process's memory if gcore ran outside the process's pid namespace.
std::vector<Address> ThreadStates::known_for(const NativeThread& thread) const {
  std::vector<Address> states;
  if (const Address pointer = thread.thread_pointer.value_or(0); pointer >= kMaxPthreadBytes) {
    const auto last = by_pthread_.upper_bound(pointer);
    for (auto entry = by_pthread_.upper_bound(pointer - kMaxPthreadBytes); entry != last; ++entry) {
      states.push_back(entry->second);
    }
    return states;
  }
  const auto [first, last] = by_tid_.equal_range(thread.tid);
  for (auto entry = first; entry != last; ++entry) states.push_back(entry->second);
  return states;
}

// The evaluator and its callers all hold the thread's record. A word is taken for it only if it names this thread,
// and it counts only if the interpreter that it points to lists it.
void ThreadStates::search_stack(const NativeThread& thread) {
  const auto call = std::ranges::find_if(thread.calls, [](const NativeCall& c) { return c.interpreter && c.sp != 0; });
  if (call == thread.calls.end()) return;
  for (Address slot = call->sp; slot - call->sp < kMaxStackSearchBytes; slot += sizeof(Address)) {
    const auto state = memory_.word(slot);
    if (!state) return;
    if (!is_near_thread_pointer(*state, thread) && tid_of(*state) != thread.tid) continue;
    if (const auto interpreter = memory_.word(*state + kThreadInterpreter)) add_interpreter(*interpreter);
    if (seen_.contains(*state)) return;
  }
}

std::vector<Address> ThreadStates::of(const NativeThread& thread) {
  if (!complete_ && known_for(thread).empty()) search_stack(thread);
  return known_for(thread);
}

}  // namespace coretriage::host::python
