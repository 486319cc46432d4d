#include "logs/device/status_registers.h"

#include <algorithm>
#include <array>
#include <utility>

#include "logs/cursor.h"
#include "logs/device/message.h"
#include "logs/timestamp.h"
#include "model/text.h"

namespace coretriage::logs {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kStatusRegisters{
    {{"MTE_ERR_STS", "MTE"}, {"Vector_ERR_STS", "VEC"}, {"VECTOR_ERR_STS", "VEC"}, {"VEC_ERR_STS", "VEC"}}};
constexpr std::size_t kMaxStatusLineBytes = 1024;

/// Whether the register is non-zero. Nothing if the line gives it no value.
std::optional<bool> is_set(std::string_view text, std::string_view name) {
  TextCursor cursor{text};
  if (!cursor.take_until(name)) return std::nullopt;
  cursor.take_while(is_blank_character);
  if (!cursor.skip("=") && !cursor.skip(":") && !cursor.skip("\uff1a")) return std::nullopt;
  cursor.take_while(is_blank_character);
  const std::string word = to_lower(cursor.take_while(is_word_character));
  const auto value = word.empty() || !is_decimal_digit(word.front())
                         ? std::nullopt
                         : parse_hex(word.starts_with("0b") ? word.substr(2) : word);
  return value ? std::optional(*value != 0) : std::nullopt;
}

/// The number after `label`, in any of "Core ID: 3", "core_id=3", "core 3" and "core[3]".
std::optional<std::uint64_t> labelled_number(std::string_view lower, std::string_view label) {
  const auto is_filler = [](char c) { return contains(" \t_:=#[-", {&c, 1}); };
  for (TextCursor cursor{lower}; cursor.take_until(label);) {
    TextCursor ahead = cursor;
    ahead.take_while(is_filler);
    ahead.skip("id");
    ahead.skip("\uff1a");
    ahead.take_while(is_filler);
    if (const auto number = take_number(ahead.rest)) return number;
  }
  return std::nullopt;
}

std::string named_core(std::string_view lower) {
  for (const std::string_view label : {"core", "aiv", "aic"}) {
    if (const auto id = labelled_number(lower, label))
      return core_name(contains_any(lower, {"aiv", "vector core"}), *id);
  }
  return {};
}

}  // namespace

std::vector<std::string_view> StatusRegisters::names() {
  std::vector<std::string_view> names;
  names.reserve(kStatusRegisters.size());
  for (const auto& entry : kStatusRegisters) names.push_back(entry.first);
  return names;
}

void StatusRegisters::read(const Line& line) {
  if (line.number > last_line_ + 1) core_.clear();
  last_line_ = line.number;
  const std::string_view text = line.whole.substr(0, kMaxStatusLineBytes);
  const std::string lower = to_lower(text);
  const std::string core = named_core(lower);
  if (!core.empty()) {
    core_ = core;
    if (!unit_awaiting_core_.empty()) blame(std::exchange(unit_awaiting_core_, {}));
  }
  Crash& crash = failure_.crash;
  if (crash.stop_reason.empty()) {
    if (const auto device = labelled_number(lower, "device")) crash.device = static_cast<std::int64_t>(*device);
    if (std::string time = find_time(text); !time.empty()) crash.time = std::move(time);
  }
  for (const auto& [name, unit] : kStatusRegisters) {
    const auto set = is_set(text, name);
    if (set.has_value() && core_.empty() && failure_.cores.empty()) core_follows_ = true;
    if (set != true) continue;
    failure_.note(LogEventKind::unit_status, line.number,
                  [&] { return std::string(trim(line.text.substr(0, kMaxStatusLineBytes))); });
    if (crash.stop_reason.empty()) crash.stop_reason = std::string(unit) + "_ERROR";
    if (!core.empty() || !core_follows_) {
      blame(unit);
    } else if (unit_awaiting_core_.empty()) {
      unit_awaiting_core_ = unit;
    }
  }
}

void StatusRegisters::blame(std::string_view unit) {
  LoggedCore* core = core_.empty() ? nullptr : failure_.select_core(core_);
  if (core != nullptr && core->failed_unit.empty()) core->failed_unit = unit;
}

std::optional<Failure> StatusRegisters::finish() {
  if (failure_.crash.stop_reason.empty()) return std::nullopt;
  failure_.crash.kind = CrashKind::blackbox;
  return std::move(failure_);
}

}  // namespace coretriage::logs
