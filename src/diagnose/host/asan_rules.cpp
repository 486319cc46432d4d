#include <fmt/core.h>

#include <array>

#include "diagnose/host/host_rules.h"
#include "model/text.h"

namespace coretriage::diagnose {
namespace {

std::optional<Match> host_sanitizer_report(const Crash& crash) {
  const std::string& message = crash.host.abort_message;
  const std::size_t colon = message.find(": ");
  const std::string tool = message.substr(0, colon);
  if (colon == std::string::npos || !tool.ends_with("Sanitizer") || contains(tool, " ")) return std::nullopt;
  return Match{Confidence::certain, {message}, fmt::format("{} reported {}", tool, crash.stop_reason)};
}

constexpr auto kAsanRules = std::to_array<Rule>({
    {"host-sanitizer-report", Rank::wide, host_sanitizer_report, "A compiler's sanitizer reported an error",
     "A program built with -fsanitize made a bad access or free, leaked memory or raced. The stack is that of the "
     "access, or for a leak that of the first allocation listed.",
     "Read the rest of the report in the log: its further stacks show where the memory was allocated and freed, or "
     "the other access."},
});

}  // namespace

std::span<const Rule> asan_rules() { return kAsanRules; }

}  // namespace coretriage::diagnose
