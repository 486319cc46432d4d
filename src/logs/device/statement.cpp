#include "logs/device/statement.h"

#include <algorithm>
#include <array>
#include <utility>

#include "logs/device/core_lines.h"
#include "logs/device/dump_lines.h"
#include "logs/device/return_codes.h"
#include "logs/device/task_lines.h"
#include "logs/literal_set.h"
#include "logs/timestamp.h"
#include "model/text.h"

namespace coretriage::logs {
namespace {

using Event = LogEventKind;

bool is_core_line(const Message& message) { return identify_core_line(message).has_value(); }
bool is_error_level(const Message& message) { return !message.sender().is_routine; }
bool is_aicore_task(const Message& message) {
  return !failed_kernel(message).empty() && !message.has("icpu kernel") && !message.has("CPU kernel");
}
// Fetching the text of an earlier error fails for want of a context too.
bool is_own_call(const Message& message) { return is_error_level(message) && !message.has("GetDevMsg"); }
bool names_a_device(const Message& message) { return message.has("evice["); }
// Host programs have assertions too. The tag alone would match theirs.
bool is_kernel_assertion(const Message& message) { return message.has("Assertion `") || message.has("CANN_VERSION"); }
// plog prints an assertion after the cores, the console before them.
bool is_logged_assertion(const Message& message) { return message.sender().has_header && is_kernel_assertion(message); }

// Each must have at least `kFastTriggerBytes`, and is found fastest if it starts with its rarest words.
constexpr auto kPhrases = std::to_array<Phrase>({
    {"core id is ", Role::core, {}, read_core_line, is_core_line},
    {"extend info: errcode", Role::detail, {}, read_extend_line},
    {"Task run failed, device_id", Role::herald, Event::other_error, read_task_ids},
    {"Task exception! ", Role::herald, Event::other_error, read_task_ids},
    {"task exception! ", Role::herald, Event::other_error, read_task_ids},
    {"fault kernel_name=", Role::kernel, Event::kernel_failed, read_kernel_line, is_aicore_task},
    {"icore kernel execute failed", Role::kernel, Event::kernel_failed, read_kernel_line},
    {"Core kernel execution failed", Role::kernel, Event::kernel_failed, read_kernel_line},
    {"fftsplus task execute failed", Role::kernel, Event::kernel_failed, read_kernel_line},
    {"FftsPlus task execution failed", Role::kernel, Event::kernel_failed, read_kernel_line},
    {"aicore task timeout dfx", Role::error, Event::kernel_timeout, read_timeout_detail},
    {"tilingKey = ", Role::detail, {}, read_block_count, is_error_level},
    {"[ASSERT] [", Role::herald, Event::assertion, read_assertion, is_kernel_assertion},
    {"[ASSERT] /", Role::herald, Event::assertion, read_assertion, is_kernel_assertion},
    {": Assertion `", Role::error, Event::assertion, read_assertion, is_logged_assertion},
    {"during AICPU execution", Role::error, Event::aicpu_error, read_aicpu_line},
    {"icpu kernel execute failed", Role::error, Event::aicpu_error, read_aicpu_line},
    {"AI CPU kernel execution failed", Role::error, Event::aicpu_error, read_aicpu_line},
    {"sdma error, sdma channel", Role::error, Event::sdma_error, read_sdma_line},
    {"there is a sdma error", Role::error, Event::sdma_error, read_sdma_line},
    {"hwts sdma error", Role::error, Event::sdma_error, read_sdma_line},
    {"Memory async copy failed", Role::error, Event::sdma_error, read_sdma_line},
    {"fftsplus task timeout", Role::error, Event::collective_timeout, read_collective_line, is_error_level},
    {"notify wait timeout", Role::error, Event::collective_timeout, read_collective_line, is_error_level},
    {"event wait timeout occurred", Role::error, Event::collective_timeout, read_collective_line},
    {"stuck notify", Role::error, Event::collective_timeout},
    {"NPU out of memory", Role::error, Event::out_of_memory},
    {"context pointer null", Role::error, Event::no_context, nullptr, is_own_call},
    {"Parse dynamic kernel config fail", Role::error, Event::operator_unavailable, nullptr, is_error_level},
    {"AclOpKernelInit failed", Role::error, Event::operator_unavailable, read_missing_operator, is_error_level},
    {"Do not find tiling func", Role::error, Event::operator_unavailable, read_missing_operator, is_error_level},
    {"] lost heartbeat", Role::error, Event::heartbeat_lost, read_task_ids, names_a_device},
    {"=lost heartbeat", Role::error, Event::heartbeat_lost},
    {"[lost heartbeat", Role::error, Event::heartbeat_lost},
    {"event_id=0x80", Role::detail, Event::hardware_fault, read_hardware_event, is_hardware_fault},
    {"compare_fail_num=", Role::detail, Event::hardware_fault, nullptr, is_hardware_fault},
    {"RAS event detail:", Role::detail, Event::hardware_fault},
    {"dha status 1", Role::detail, Event::atomic_status},
    {"D2H failed", Role::detail, Event::invalid_argument},
    {"address maybe invalid", Role::detail, Event::invalid_argument},
    {"[AIC_INFO] ", Role::detail, {}, read_operator_info},
    {"[Dump][Exception]", Role::detail, {}, read_dumper_progress},
    {"Error register information", Role::detail, {}, read_runtime_registers},
    {"Error PC information", Role::detail, {}, read_runtime_pc},
    {"Error symbol information", Role::detail, {}, read_runtime_source},
    {"[Symbolize] Group", Role::detail, {}, read_runtime_source},
    {", RankID:", Role::herald, {}, read_task_ids},
    {"] PID[", Role::detail, {}, read_task_ids},
    {"current device: ", Role::detail, {}, read_task_ids},
});

// These occur in healthy logs, or never far from one of the others, so they wake nobody.
constexpr std::array<std::string_view, 5> kQuietPhrases{"tilingKey = ", ": Assertion `", ", RankID:", "] PID[",
                                                        "current device: "};

// The words around codes, and the parts of a report that no phrase covers.
constexpr auto kCodeTriggers =
    std::to_array<std::string_view>({"runtime result = ", "ErrCode=10",      "ErrCode=20",
                                     "ErrCode=50",        "aclError:1",      "aclError:2",
                                     "aclError:5",        "error code is",   "error code:1",
                                     "error code:2",      "error code:5",    "error code: ",
                                     "errorCode is ",     "failed: 107",     "failed: 161",
                                     "failed: 207",       "failed: 361",     "failed: 507",
                                     "failed: 561",       "failed. ERROR: ", "happen error, retCode",
                                     "task, retCode=",    "Other info[",     "[FUNC:Report",
                                     "[FUNC:FuncError",   "Inner Error",     "TraceBack (most",
                                     "Possible Cause:",   "EL0004: Fa",      "(EL0004): ",
                                     "EI0002: Th",        "(EI0002): ",      "(EZ2001): ",
                                     "001: [PID: ",       "002: [PID: ",     "004: [PID: ",
                                     "999: [PID: ",       "pc start: 0x",    "error info: 0x",
                                     "failed, ret",       "ACL error "});

// Web pages turn blanks into no-break spaces, which are repaired only in lines that are read.
constexpr auto kWebTriggers = std::to_array<std::string_view>(
    {"core\u00a0id\u00a0is", "error\u00a0code", "runtime\u00a0result", "fault\u00a0kernel_name", "Inner\u00a0Error"});

std::vector<const Phrase*> find_phrases(const Message& message) {
  static const LiteralSet kDensePhrases = [] {
    std::vector<std::string> literals;
    literals.reserve(kPhrases.size());
    for (const Phrase& phrase : kPhrases) literals.push_back(squeezed(phrase.text));
    return LiteralSet(std::move(literals));
  }();
  std::vector<LiteralSet::Match> matches;
  kDensePhrases.find_all(message.dense(), matches);
  std::array<bool, kPhrases.size()> seen{};
  std::vector<const Phrase*> phrases;
  for (const auto& match : matches) {
    if (std::exchange(seen.at(match.literal), true)) continue;
    const Phrase& phrase = kPhrases.at(match.literal);
    if (phrase.applies == nullptr || phrase.applies(message)) phrases.push_back(&phrase);
  }
  return phrases;
}

// A framework names the code first and then prints the runtime's report, whose own lines say "runtime result".
bool introduces_report(const Statement& statement) {
  const Message& message = statement.message;
  if (message.sender().has_header || statement.task_code) return false;
  if (statement.acl_code.empty()) return statement.e_code.ends_with("9999");
  return !message.has("runtime result") && !message.has("NPU warning");
}

std::vector<Event> kinds_of(const Statement& statement) {
  std::vector<Event> kinds;
  const auto add = [&](Event kind) {
    if (std::ranges::find(kinds, kind) == kinds.end()) kinds.push_back(kind);
  };
  for (const Phrase* phrase : statement.phrases) {
    if (phrase->kind) add(*phrase->kind);
  }
  if (statement.task_code) add(kind_of_task_code(*statement.task_code));
  if (!statement.acl_code.empty()) add(kind_of_code(statement.acl_code));
  if (!statement.e_code.empty()) add(kind_of_code(statement.e_code));
  if (kinds.size() > 1) std::erase(kinds, Event::other_error);
  return kinds;
}

void record_sender(const Message& message, Failure& failure) {
  const Sender& sender = message.sender();
  Crash& crash = failure.crash;
  if (!crash.pid) crash.pid = sender.pid;
  if (!crash.rank) crash.rank = sender.rank;
  if (!failure.launcher_pid) failure.launcher_pid = sender.launcher_pid;
  failure.last_line = std::max(failure.last_line, message.line());
  if (sender.time.empty()) return;
  failure.last_second = seconds_of(sender.time);
  // A framework gives only the second, and only that in which it noticed.
  const bool more_exact = sender.time.size() > crash.time.size();
  if (more_exact || (sender.time.size() == crash.time.size() && sender.time < crash.time)) crash.time = sender.time;
}

void record_codes(const Statement& statement, Failure& failure) {
  LogFacts& log = failure.crash.log;
  add_once(log.codes, statement.e_code);
  add_once(log.codes, statement.acl_code);
  if (!log.task_code) log.task_code = statement.task_code;
  if (statement.acl_code.empty()) return;
  if (failure.crash.error_code.empty()) failure.crash.error_code = statement.acl_code;
  // The runtime's function is logged before the public one that called it.
  if (!log.noticed_by.empty() && !log.noticed_by.starts_with("rt")) return;
  std::string api = find_api_name(statement.message);
  if (log.noticed_by.empty() || (!api.empty() && !api.starts_with("rt"))) log.noticed_by = std::move(api);
}

// "EZ9999: Inner Error!" is only the title of the report.
void replace_bare_title(const Message& message, LogFacts& log) {
  const auto event = std::ranges::find(log.events, Event::other_error, &LogEvent::kind);
  if (event == log.events.end() || !contains(event->text, "9999: Inner Error")) return;
  event->text = message.quote();
  event->line = message.line();
}

}  // namespace

std::optional<LogEventKind> Statement::kind() const {
  const std::vector<Event> kinds = kinds_of(*this);
  return kinds.empty() ? std::nullopt : std::optional(kinds.front());
}

std::vector<std::string_view> statement_triggers() {
  std::vector<std::string_view> triggers(kCodeTriggers.begin(), kCodeTriggers.end());
  triggers.insert(triggers.end(), kWebTriggers.begin(), kWebTriggers.end());
  for (const Phrase& phrase : kPhrases) {
    if (std::ranges::count(kQuietPhrases, phrase.text) == 0) triggers.push_back(phrase.text);
  }
  return triggers;
}

std::optional<Statement> interpret(Message message) {
  Statement statement{std::move(message)};
  statement.phrases = find_phrases(statement.message);
  statement.acl_code = find_acl_code(statement.message);
  statement.e_code = find_e_code(statement.message);
  statement.task_code = find_task_code(statement.message);
  const bool has_code = !statement.acl_code.empty() || !statement.e_code.empty() || statement.task_code;
  if (statement.phrases.empty() && !has_code) return std::nullopt;
  for (const Phrase* phrase : statement.phrases) statement.role = std::max(statement.role, phrase->role);
  if (statement.phrases.empty() && !introduces_report(statement)) statement.role = Role::error;
  return statement;
}

void record(const Statement& statement, Failure& failure) {
  const Message& message = statement.message;
  record_sender(message, failure);
  for (const Phrase* phrase : statement.phrases) {
    if (phrase->read != nullptr) phrase->read(message, failure);
  }
  for (const Event kind : kinds_of(statement)) {
    if (kind == Event::other_error) replace_bare_title(message, failure.crash.log);
    failure.note(kind, message.line(), [&] { return message.quote(); });
  }
  record_codes(statement, failure);
}

}  // namespace coretriage::logs
