#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "logs/device/failure.h"
#include "logs/device/message.h"

namespace coretriage::logs {

/// The place of a message in the report of a failure. Where a message has several, the later one here counts.
enum class Role {
  herald,  ///< Printed before the report that it belongs to.
  error,   ///< A failed call or task: a failure of its own, or the echo of one.
  detail,  ///< Adds to a failure, and is none by itself.
  kernel,  ///< Names the failed kernel.
  core,    ///< Describes a stopped core.
};

/// A wording by which a message is known.
struct Phrase {
  std::string_view text;
  Role role = Role::error;
  std::optional<LogEventKind> kind;
  void (*read)(const Message&, Failure&) = nullptr;
  bool (*applies)(const Message&) = nullptr;  ///< Null: always.
};

/// A message that says something about a failure.
struct Statement {
  Message message;
  Role role = Role::herald;
  std::vector<const Phrase*> phrases;
  std::string acl_code;
  std::string e_code;
  std::optional<std::uint32_t> task_code;

  /// The most telling kind of event that it reports, if any.
  [[nodiscard]] std::optional<LogEventKind> kind() const;
};

/// Literals of which every report of a failure holds at least one.
[[nodiscard]] std::vector<std::string_view> statement_triggers();
/// Nothing for a message that says nothing about a failure.
[[nodiscard]] std::optional<Statement> interpret(Message message);
void record(const Statement& statement, Failure& failure);

}  // namespace coretriage::logs
