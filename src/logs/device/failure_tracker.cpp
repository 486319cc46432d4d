#include "logs/device/failure_tracker.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "logs/device/core_lines.h"
#include "logs/device/task_lines.h"
#include "logs/timestamp.h"
#include "model/optionals.h"

namespace coretriage::logs {
namespace {

constexpr std::size_t kRecentFailures = 8;
constexpr std::size_t kMaxHeralds = 6;

/// How far a statement may be from a failure's last one: in time, or in lines where there is no time.
struct Reach {
  std::int64_t seconds;
  std::uint64_t lines;
};
constexpr Reach kSameReport{60, 200};
constexpr Reach kSameRun{1800, 2000};
// Where each line is marked with its process, those of many others can lie between.
constexpr std::uint64_t kInterleavingFactor = 25;

std::uint64_t lines_in_reach(Reach reach, const Message& message) {
  return reach.lines * (message.sender().writer.empty() ? 1 : kInterleavingFactor);
}

bool is_within(Reach reach, const Failure& failure, const Message& message) {
  const auto second = seconds_of(message.sender().time);
  if (second && failure.last_second) return std::abs(*second - *failure.last_second) <= reach.seconds;
  return message.line() <= failure.last_line + lines_in_reach(reach, message);
}

bool takes_core(const Failure& failure, const Message& message, bool is_current) {
  const Crash& crash = failure.crash;
  const bool is_near = is_within(kSameReport, failure, message);
  // The runtime prints the cores first, then the task's code, then its kernel.
  if (crash.log.find(LogEventKind::core_error) == nullptr) {
    return is_current && is_near && !(crash.log.task_code && !crash.kernel.empty());
  }
  const auto line = identify_core_line(message);
  if (!line || differ(line->device, crash.log.physical_device) || differ(line->die, failure.die)) return false;
  const LoggedCore* known = failure.find_core(line->name);
  const bool same_report =
      !line->serial || (line->serial >= crash.log.report_serial && line->serial <= failure.last_serial);
  if (known != nullptr) {
    const auto second = seconds_of(message.sender().time);
    const auto start = seconds_of(crash.time);
    const bool another_run = second && start && std::abs(*second - *start) > kSameReport.seconds;
    return same_report && !differ(line->raw_pc, known->raw_pc) && !another_run;
  }
  // A mixed kernel gives one report for its cube cores and the next for its vector cores.
  const bool next_report = line->serial && failure.last_serial && *line->serial - 1 == *failure.last_serial &&
                           line->name.substr(0, 3) != failure.cores.front().name.substr(0, 3);
  const bool is_complete = !crash.kernel.empty() && crash.log.task_code;
  return is_near && !is_complete && (same_report || next_report);
}

bool takes_kernel(const Failure& failure, const Message& message, bool is_current) {
  const Crash& crash = failure.crash;
  const std::string kernel = failed_kernel(message);
  if (crash.kernel.empty() || kernel.empty()) return is_current && is_within(kSameRun, failure, message);
  if (kernel != crash.kernel) return false;
  return is_within(message.id("task_id=") == crash.task ? kSameRun : kSameReport, failure, message);
}

bool takes_detail(const Failure& failure, const Statement& statement) {
  const Message& message = statement.message;
  if (differ(message.id("task_id:"), failure.crash.task)) return false;
  if (statement.kind() != LogEventKind::hardware_fault) return true;
  const bool other_device =
      !failure.first_error() && differ(message.id("device_id="), failure.crash.log.physical_device);
  return !other_device && is_within(kSameReport, failure, message);
}

bool takes_error(const Failure& failure, const Statement& statement) {
  if (is_within(kSameReport, failure, statement.message)) return true;
  const auto first_error = failure.first_error();
  if (!first_error) return false;
  const LogFacts& log = failure.crash.log;
  const auto kind = statement.kind().value_or(LogEventKind::other_error);
  const bool is_repeat =
      statement.acl_code.empty() ? log.find(kind) != nullptr : std::ranges::count(log.codes, statement.acl_code) != 0;
  if (is_repeat) return true;
  return is_device_error(*first_error) &&
         (kind == LogEventKind::collective_timeout || is_within(kSameRun, failure, statement.message));
}

bool takes(const Failure& failure, const Statement& statement, bool is_current) {
  switch (statement.role) {
    case Role::core:
      return takes_core(failure, statement.message, is_current);
    case Role::kernel:
      return takes_kernel(failure, statement.message, is_current);
    case Role::detail:
      return takes_detail(failure, statement);
    default:
      return is_current && takes_error(failure, statement);
  }
}

bool is_assertion(const Statement& statement) { return statement.kind() == LogEventKind::assertion; }

// An assertion is printed when the kernel fails, which may be long before a call notices.
bool announces(const Statement& herald, const Message& report) {
  if (is_assertion(herald)) return true;
  const auto then = seconds_of(herald.message.sender().time);
  const auto now = seconds_of(report.sender().time);
  if (herald.message.sender().has_header && then && now) return *now - *then <= kSameReport.seconds;
  return report.line() <= herald.message.line() + lines_in_reach(kSameReport, herald.message);
}

}  // namespace

FailureTracker::FailureTracker(FailureList& finished)
    : finished_(finished),
      processes_([this](LoggingProcess& process) { file_heralds(process, process.heralds.size()); }) {}

void FailureTracker::add(Statement statement) {
  LoggingProcess& process = processes_.sender_of(statement);
  if (statement.role == Role::herald) {
    // Every core prints the assertion, and the first says it all.
    if (is_assertion(statement) && std::ranges::any_of(process.heralds, is_assertion)) return;
    process.heralds.push_back(std::move(statement));
    if (process.heralds.size() > kMaxHeralds) file_heralds(process, process.heralds.size() - kMaxHeralds);
    return;
  }
  const auto first_fresh = std::ranges::find_if(
      process.heralds, [&](const Statement& herald) { return announces(herald, statement.message); });
  file_heralds(process, static_cast<std::size_t>(first_fresh - process.heralds.begin()));
  Failure& failure = failure_for(process, statement);
  for (const Statement& herald : std::exchange(process.heralds, {})) record(herald, failure);
  record(statement, failure);
  if (statement.task_code) process.task_code = statement.task_code;
}

void FailureTracker::finish() {
  processes_.retire_all();
  for (Failure& failure : open_) finished_.add(std::move(failure));
  open_.clear();
}

void FailureTracker::file_heralds(LoggingProcess& process, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    record(process.heralds[index], failure_for(process, process.heralds[index]));
  }
  process.heralds.erase(process.heralds.begin(), process.heralds.begin() + static_cast<std::ptrdiff_t>(count));
}

Failure& FailureTracker::failure_for(LoggingProcess& process, const Statement& statement) {
  std::vector<std::uint64_t>& ids = process.failures;
  std::erase_if(ids, [&](std::uint64_t id) { return id < first_open_; });
  for (auto id = ids.rbegin(); id != ids.rend(); ++id) {
    Failure& failure = open_[*id - first_open_];
    if (!takes(failure, statement, id == ids.rbegin())) continue;
    std::rotate(id.base() - 1, id.base(), ids.end());
    if (!failure.crash.pid) failure.crash.pid = process.pid;
    if (!failure.crash.rank) failure.crash.rank = process.rank;
    return failure;
  }
  return open_new(process, statement);
}

Failure& FailureTracker::open_new(LoggingProcess& process, const Statement& statement) {
  if (open_.size() == kMaxOpenFailures) {
    finished_.add(std::move(open_.front()));
    open_.pop_front();
    ++first_open_;
  }
  if (process.failures.size() == kRecentFailures) process.failures.erase(process.failures.begin());
  process.failures.push_back(first_open_ + open_.size());
  Failure& failure = open_.emplace_back();
  failure.crash.kind = CrashKind::npu_log;
  failure.crash.pid = process.pid;
  failure.crash.rank = process.rank;
  // Without core lines, a second kernel's code comes before anything shows that it is a second one.
  if (statement.role == Role::kernel) failure.crash.log.task_code = process.task_code;
  return failure;
}

}  // namespace coretriage::logs
