#include "host/mutexes.h"

#include <map>
#include <utility>

#include "host/signal_frame.h"
#include "model/names.h"
#include "model/text.h"

namespace coretriage::host {
namespace {

/// The start of glibc's pthread_mutex_t, which std::mutex wraps.
struct MutexWords {
  std::uint32_t lock;
  std::uint32_t count;
  std::int32_t owner;
};

constexpr std::uint32_t kContended = 2;
constexpr std::uint32_t kCallsBelowLock = 3;

/// Condition variables and libc's own locks wait on futexes too, so the frames have to say that this is a mutex.
bool is_locking(const Backtrace& backtrace, std::size_t call) {
  for (std::size_t index = 0; index < backtrace.frames.size(); ++index) {
    const Frame& frame = backtrace.frames[index];
    if (backtrace.sources[index].call < call) continue;
    if (backtrace.sources[index].call > call + kCallsBelowLock) break;
    if (contains(frame.function, "pthread_mutex_lock")) return true;
  }
  return false;
}

/// The futex that the registers wait on without a time limit, in the way that a mutex does.
std::optional<Address> awaited_lock(const Architecture& architecture, const elf::Registers& registers) {
  constexpr std::uint64_t kOperationMask = 0x7f;
  const bool waits = (registers.get(architecture.second_argument).value_or(1) & kOperationMask) == 0 &&
                     static_cast<std::uint32_t>(registers.get(architecture.third_argument).value_or(0)) == kContended;
  return waits ? registers.get(architecture.first_argument) : std::nullopt;
}

std::string name_of_mutex(const Process& process, Address mutex) {
  const std::optional<symbols::Symbol> variable = process.object_at(mutex);
  if (!variable) return {};
  const std::string name = function_name(variable->name);
  return mutex == variable->address ? name : name + "+" + std::to_string(mutex - variable->address);
}

}  // namespace

void read_mutex_wait(const Process& process, const ThreadState& thread, const MachineStack& stack,
                     const Backtrace& backtrace, ThreadFacts& facts) {
  const Architecture& architecture = process.architecture();
  std::size_t call = 0;
  std::optional<Address> mutex;
  if (thread.slots[architecture.syscall_number_slot] == architecture.futex_syscall) {
    mutex = awaited_lock(architecture, registers_of(thread, architecture));
  }
  // A watchdog's handler, which aborts, may be running on top of the wait.
  const auto trampoline = std::ranges::find_if(stack.frames, &MachineFrame::signal_trampoline);
  if (!mutex && trampoline != stack.frames.end()) {
    call = static_cast<std::size_t>(trampoline - stack.frames.begin()) + 1;
    const std::optional<SignalFrame> frame = read_signal_frame(process, trampoline->sp);
    if (frame) mutex = awaited_lock(architecture, frame->registers);
  }
  const std::optional<MutexWords> words = mutex ? process.read<MutexWords>(*mutex) : std::nullopt;
  if (!words || words->lock != kContended || words->owner <= 0) return;
  const bool libc_is_missing = call == 0 && process.view(stack.frames.front().pc, 1).empty();
  if (!libc_is_missing && !is_locking(backtrace, call)) return;
  facts.awaited_mutex = mutex;
  facts.mutex_name = name_of_mutex(process, *mutex);
  facts.mutex_owner = words->owner;
}

std::vector<std::string> find_deadlock(const std::vector<Unit>& threads) {
  std::map<std::string, std::string> waits_for;
  for (const Unit& unit : threads) {
    if (unit.thread.mutex_owner) waits_for.emplace(unit.name, std::to_string(*unit.thread.mutex_owner));
  }
  // Each wait is followed once: a chain that ends in no cycle cannot be part of a later one.
  for (const Unit& unit : threads) {
    std::vector<std::string> chain;
    std::string next = unit.name;
    for (auto wait = waits_for.extract(next); !wait.empty(); wait = waits_for.extract(next)) {
      chain.push_back(std::exchange(next, wait.mapped()));
    }
    const auto start = std::ranges::find(chain, next);
    if (start != chain.end()) return {start, chain.end()};
  }
  return {};
}

}  // namespace coretriage::host
