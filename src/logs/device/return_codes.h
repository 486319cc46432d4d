#pragma once

// The three codes of a failure: the task's `retCode`, the ACL code that a call returns, and the report's E-code.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "coretriage/model/log_facts.h"
#include "logs/device/message.h"

namespace coretriage::logs {

/// Only one that follows a word such as "runtime result": a bare number is no code. Empty if there is none.
[[nodiscard]] std::string find_acl_code(const Message& message);
/// Only where it heads a report.
[[nodiscard]] std::string find_e_code(const Message& message);
/// Only those that say what failed.
[[nodiscard]] std::optional<std::uint32_t> find_task_code(const Message& message);
/// The ACL, runtime or HCCL function that a message mentions.
[[nodiscard]] std::string find_api_name(const Message& message);

/// For an ACL code or an E-code.
[[nodiscard]] LogEventKind kind_of_code(std::string_view code);
[[nodiscard]] LogEventKind kind_of_task_code(std::uint32_t code);

}  // namespace coretriage::logs
