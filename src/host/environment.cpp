// From low addresses to high, a new process's stack holds: argc, argv, NULL, envp, NULL, the auxiliary vector, random
// bytes, the strings of argv, the strings of envp, and the name of the executable.

#include "host/environment.h"

namespace coretriage::host {
namespace {

constexpr std::uint64_t kMaxStartupWords = 1 << 18;
constexpr std::size_t kMaxArgumentLength = 1 << 17;

struct Arguments {
  Address vector = 0;
  std::uint64_t count = 0;
};

/// Searches downwards for a count that is followed by as many pointers to strings, and then by NULL.
std::optional<Arguments> find_arguments(const CoreFile& core, AddressRange strings) {
  std::optional<std::uint64_t> pointers;  // How many lie between the slot and the NULL above it.
  Address slot = strings.start / sizeof(Address) * sizeof(Address);
  for (std::uint64_t words = 0; words < kMaxStartupWords; ++words) {
    slot -= sizeof(Address);
    const std::optional<std::uint64_t> word = core.word(slot);
    if (!word) break;
    if (*word == 0) {
      pointers = 0;
    } else if (pointers == word) {
      return Arguments{slot + sizeof(Address), *word};
    } else {
      pointers = pointers && strings.holds(*word) ? std::optional(*pointers + 1) : std::nullopt;
    }
  }
  return std::nullopt;
}

/// The program may have reordered argv, so the strings are counted from the lowest.
Address end_of_arguments(const CoreFile& core, Arguments arguments, AddressRange strings) {
  Address end = strings.end;
  for (std::uint64_t index = 0; index < arguments.count; ++index) {
    end = std::min(end, core.word(arguments.vector + index * sizeof(Address)).value_or(end));
  }
  for (std::uint64_t index = 0; index < arguments.count && end < strings.end; ++index) {
    end += core.c_string(end, kMaxArgumentLength).value_or("").size() + 1;
  }
  const Address first_variable = core.word(arguments.vector + (arguments.count + 1) * sizeof(Address)).value_or(0);
  return strings.holds(first_variable) ? std::min(end, first_variable) : end;
}

}  // namespace

AddressRange find_environment(const CoreFile& core, const ProcessNotes& notes) {
  const Address random_bytes = notes.auxiliary(AT_RANDOM).value_or(0);
  const Segment* stack = core.segment_at(random_bytes);
  if (stack == nullptr) return {};
  const AddressRange strings{random_bytes, stack->end};
  const std::optional<Arguments> arguments = find_arguments(core, strings);
  return arguments ? AddressRange{end_of_arguments(core, *arguments, strings), strings.end} : strings;
}

}  // namespace coretriage::host
