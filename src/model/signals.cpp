#include "model/signals.h"

#include <array>

#include "model/text.h"

namespace coretriage {

std::string signal_name(std::int64_t number) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
       "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
       "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "IO",   "PWR",  "SYS"});
  if (number < 1 || number > std::ssize(kNames)) return "SIG" + std::to_string(number);
  return "SIG" + std::string(kNames[static_cast<std::size_t>(number - 1)]);
}

bool is_fault_signal(std::string_view name) {
  return is_any_of(name, {"SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGTRAP", "SIGABRT", "SIGSYS"});
}

}  // namespace coretriage
