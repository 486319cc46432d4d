#include "logs/device/return_codes.h"

#include <algorithm>
#include <array>

#include "logs/cursor.h"
#include "model/text.h"

namespace coretriage::logs {
namespace {

constexpr std::size_t kCodeLength = 6;
constexpr std::size_t kMaxApiNameBytes = 128;

struct CodeKind {
  std::string_view code;
  LogEventKind kind;
  std::uint32_t task_code = 0;
};

constexpr auto kCodeKinds = std::to_array<CodeKind>({
    {"507014", LogEventKind::kernel_timeout, 0x25},
    {"507015", LogEventKind::kernel_exception, 0x26},
    {"507016", LogEventKind::kernel_trap, 0x27},
    {"507034", LogEventKind::kernel_timeout, 0x30},
    {"507035", LogEventKind::kernel_exception, 0x31},
    {"507036", LogEventKind::kernel_trap, 0x32},
    {"507017", LogEventKind::aicpu_error, 0x28},
    {"507018", LogEventKind::aicpu_error, 0x2a},
    {"507048", LogEventKind::collective_timeout, 0x111},
    {"507049", LogEventKind::kernel_exception, 0x10f},
    {"507050", LogEventKind::kernel_trap, 0x110},
    {"507013", LogEventKind::sdma_error, 0x20b},
    {"507042", LogEventKind::kernel_trap},
    {"507043", LogEventKind::kernel_trap},
    {"507044", LogEventKind::kernel_trap},
    {"507045", LogEventKind::kernel_trap},
    {"507010", LogEventKind::heartbeat_lost},
    {"507053", LogEventKind::hardware_fault},
    {"507054", LogEventKind::hardware_fault},
    {"507055", LogEventKind::hardware_fault},
    {"EZ2001", LogEventKind::hardware_fault},
    {"507056", LogEventKind::link_fault},
    {"507057", LogEventKind::link_fault},
    {"207001", LogEventKind::out_of_memory},
    {"EL0004", LogEventKind::out_of_memory},
    {"107002", LogEventKind::no_context},
    {"EI0002", LogEventKind::collective_timeout},
});

std::string_view code_after(const Message& message, std::string_view key) {
  const std::string_view digits = TextCursor{message.after(key).value_or("")}.take_while(is_decimal_digit);
  return digits.size() == kCodeLength ? digits : "";
}

// Any program may print "failed: 200000", so after such words only the numbers that CANN is known by count.
bool is_distinctive(std::string_view code) {
  return starts_with_any(code, {"1070", "2070", "507", "1450", "2450", "5450", "1610", "3610", "561"});
}

// 100000 and 500002 say only that something failed. Healthy programs probe for features and get 207000.
bool says_nothing(std::string_view code) { return is_any_of(code, {"", "100000", "500002", "207000"}); }

bool heads_report(std::string_view before, std::string_view code, TextCursor after) {
  if (!before.empty() && is_word_character(before.back())) return false;
  if (before.ends_with('(') ? !after.skip("):") : !(after.skip(":") || starts_with_any(after.rest, {"[PID", " "}))) {
    return false;
  }
  after.take_while(is_blank_character);
  if (starts_with_any(after.rest, {"Inner Error", "[PID"}) || after.skip_shape("9999-99-99-")) return true;
  const bool is_punctuated =
      !before.ends_with('=') && (before.empty() || before.ends_with('(') || before.ends_with(": "));
  return is_punctuated && (contains("BEFHIJKLZ", code.substr(1, 1)) || code.ends_with("9999"));
}

}  // namespace

std::string find_acl_code(const Message& message) {
  if (message.sender().is_routine) return {};
  for (const std::string_view key : {"runtime result =", "ErrCode=", "aclError:"}) {
    if (const std::string_view code = code_after(message, key); !says_nothing(code)) return std::string(code);
  }
  const bool names_cann = contains_any(message.dense(), {"NPU", "ACL"});
  for (const std::string_view key :
       {"error code is", "error code is:", "error code:", "errorCode is", "failed:", "failed. ERROR:"}) {
    const std::string_view code = code_after(message, key);
    if (!says_nothing(code) && (names_cann || is_distinctive(code))) return std::string(code);
  }
  // How programs word their own checks.
  for (const std::string_view key : {"failed, ret =", "failed, ret:", "failed, ret is", "ACL error"}) {
    const std::string_view code = code_after(message, key);
    if (!says_nothing(code) && is_distinctive(code)) return std::string(code);
  }
  return {};
}

std::string find_e_code(const Message& message) {
  const std::string_view text = message.text();
  if (message.sender().is_routine) return {};
  for (std::size_t start = text.find('E'); start != std::string_view::npos; start = text.find('E', start + 1)) {
    TextCursor cursor{text.substr(start)};
    if (!cursor.skip_shape("E?9999") || !(is_capital(text[start + 1]) || is_decimal_digit(text[start + 1]))) continue;
    const std::string_view code = text.substr(start, kCodeLength);
    if (heads_report(text.substr(0, start), code, cursor)) return std::string(code);
  }
  return {};
}

std::optional<std::uint32_t> find_task_code(const Message& message) {
  if (message.sender().is_routine) return std::nullopt;
  // The scheduler of the 910 and 310P calls its task code "error code".
  const auto code = message.whole_number("retCode=");
  const auto value = code || !message.has("Other info[") ? code : message.number("error code=");
  if (value.value_or(0) == 0) return std::nullopt;
  const auto known = std::ranges::find(kCodeKinds, value, &CodeKind::task_code);
  return known == kCodeKinds.end() ? std::nullopt : std::optional(known->task_code);
}

std::string find_api_name(const Message& message) {
  for (TextCursor cursor{message.text()}; !cursor.rest.empty();) {
    cursor.take_while([](char c) { return !is_word_character(c); });
    const std::string_view word = cursor.take_while(is_word_character);
    const bool is_api = starts_with_any(word, {"acl", "Acl", "Hccl"}) ||
                        (word.size() > 2 && word.starts_with("rt") && is_capital(word[2]));
    if (is_api && word != "aclError" && word.size() <= kMaxApiNameBytes &&
        std::ranges::any_of(word.substr(1), is_capital)) {
      return std::string(word);
    }
  }
  return {};
}

LogEventKind kind_of_code(std::string_view code) {
  const auto known = std::ranges::find(kCodeKinds, code, &CodeKind::code);
  return known == kCodeKinds.end() ? LogEventKind::other_error : known->kind;
}

LogEventKind kind_of_task_code(std::uint32_t code) {
  const auto known = std::ranges::find(kCodeKinds, code, &CodeKind::task_code);
  return known == kCodeKinds.end() ? LogEventKind::other_error : known->kind;
}

}  // namespace coretriage::logs
