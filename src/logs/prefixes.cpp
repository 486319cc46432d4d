#include "logs/prefixes.h"

#include <algorithm>
#include <array>

#include "logs/cursor.h"

namespace coretriage::logs {
namespace {

constexpr std::size_t kMaxPrefixes = 12;
constexpr std::size_t kMaxPrefixBytes = 160;

/// What a prefix says about the process that wrote the line.
enum class Prefix { none, decoration, identity };

bool is_host_character(char c) { return is_word_character(c) || c == '-' || c == '.'; }
bool is_log_level(std::string_view word) {
  return is_any_of(word, {"ERROR", "WARNING", "INFO", "DEBUG", "EVENT", "CRITICAL"});
}

// "Worker_TP2" is rank 2 only when tensor parallelism is the only kind.
std::optional<std::int64_t> rank_in_name(std::string_view name) {
  if (const auto rank = decimal_after(name, "rank=")) return rank;
  if (decimal_after(name, "DP").value_or(0) != 0 || decimal_after(name, "PP").value_or(0) != 0) return std::nullopt;
  return decimal_after(name, "TP");
}

// torchrun: "[rank3]:", "[default3]:". Open MPI: "[1,3]<stdout>:".
Prefix launcher_rank(TextCursor& cursor, Line& line) {
  if (!cursor.skip("[")) return Prefix::none;
  const bool global = cursor.skip("rank") || cursor.skip_shape("9,");
  if (!global && !cursor.skip("default")) return Prefix::none;
  const auto rank = cursor.take_decimal();
  if (!rank || !(cursor.skip("]:") || cursor.skip("]<stdout>:") || cursor.skip("]<stderr>:"))) return Prefix::none;
  if (global || !line.rank) line.rank = rank;
  return Prefix::identity;
}

// vLLM and Ray: "(Worker_TP2 pid=5202)", "(RayWorkerWrapper pid=581, ip=10.0.0.2)".
Prefix named_process(TextCursor& cursor, Line& line) {
  const auto name = cursor.skip("(") ? cursor.take_until(")", kMaxPrefixBytes) : std::nullopt;
  const auto pid = name ? decimal_after(*name, "pid=") : std::nullopt;
  if (!name || !pid) return Prefix::none;
  line.pid = pid;
  if (const auto rank = rank_in_name(*name)) line.rank = rank;
  return Prefix::identity;
}

// Compose: "serve-1  |". pdsh and MPI: "worker-1:". srun: "3:".
Prefix host_label(TextCursor& cursor, Line& line) {
  const std::string_view name = cursor.take_while(is_host_character);
  if (name.empty() || is_capital(name.front()) || name.starts_with("0x")) return Prefix::none;
  if (cursor.rest.starts_with(": ") || cursor.rest == ":") {
    cursor.skip(":");
    const auto task = std::ranges::all_of(name, is_decimal_digit) ? TextCursor{name}.take_decimal() : std::nullopt;
    if (task && !line.rank) line.rank = task;
    return task || (name.size() > 3 && is_decimal_digit(name.back())) ? Prefix::identity : Prefix::none;
  }
  const bool in_column = !cursor.take_while(is_blank_character).empty() && cursor.skip("|");
  return in_column && is_small_letter(name.front()) ? Prefix::identity : Prefix::none;
}

// vLLM: "ERROR 12-03 06:21:44 [core.py:671]".
Prefix python_logger(TextCursor& cursor, Line& /*line*/) {
  if (!is_log_level(cursor.take_while(is_capital)) || !cursor.skip_shape(" 99-99 99:99:99")) return Prefix::none;
  return cursor.take_until("]", kMaxPrefixBytes) ? Prefix::decoration : Prefix::none;
}

// CI services and container runtimes: "2026-01-05T10:00:00.123Z", perhaps in brackets or before "stderr F".
Prefix clock_label(TextCursor& cursor, Line& /*line*/) {
  const bool bracketed = cursor.skip("[");
  if (!cursor.skip_shape("9999-99-99T99:99:99") && !(bracketed && cursor.skip_shape("9999-99-99 99:99:99"))) {
    return Prefix::none;
  }
  if (bracketed) return cursor.take_until("]", kMaxPrefixBytes) ? Prefix::decoration : Prefix::none;
  cursor.take_while([](char c) { return c != ' '; });
  cursor.skip_shape(" std??? F");
  return Prefix::decoration;
}

// Test harnesses: "[RAW SERVER]". kubectl: "[pod/serve-0/main]".
Prefix bracketed_label(TextCursor& cursor, Line& /*line*/) {
  const auto label = cursor.skip("[") ? cursor.take_until("]", kMaxPrefixBytes) : std::nullopt;
  if (!label || label->empty()) return Prefix::none;
  if (label->starts_with("pod/")) return Prefix::identity;
  const bool capitals = std::ranges::all_of(*label, [](char c) { return is_capital(c) || c == ' '; });
  return capitals && contains(trim(*label), " ") ? Prefix::decoration : Prefix::none;
}

// A quoted mail or comment, and pytest's mark for an exception's text.
Prefix margin_mark(TextCursor& cursor, Line& /*line*/) {
  const bool quoted = cursor.skip(">") && (cursor.rest.empty() || starts_with_any(cursor.rest, {" ", ">"}));
  return quoted || cursor.skip("E  ") ? Prefix::decoration : Prefix::none;
}

// The vendor's source position and thread: "[stream.cc:1117]4711 ", "[dump_args.cpp:990][tid:4711] ".
void skip_origin(TextCursor& cursor) {
  if (!cursor.rest.starts_with('[') || !cursor.take_until("]", kMaxPrefixBytes)) return;
  cursor.take_decimal();
  if (starts_with_any(cursor.rest, {"[tid:", "(tid:"})) cursor.take_while([](char c) { return c != ' '; });
  cursor.skip(" ");
}

// "[ERROR] RUNTIME(4711,python3):2026-01-05-10:00:00.123.456 "
bool take_cann_header(TextCursor& cursor, Line& line) {
  TextCursor ahead = cursor;
  if (!ahead.skip("[")) return false;
  const std::string_view level = ahead.take_while(is_capital);
  if (!is_log_level(level) || !ahead.skip("] ")) return false;
  const std::string_view module = ahead.take_while(is_word_character);
  if (!ahead.skip("(")) return false;
  const auto pid = ahead.take_decimal();
  if (!ahead.take_until("):", kMaxPrefixBytes)) return false;
  line.level = level;
  line.module = module;
  line.pid = pid;
  line.time = ahead.take_while([](char c) { return c != ' '; });
  ahead.skip(" ");
  skip_origin(ahead);
  cursor = ahead;
  return true;
}

// grep puts "plog-4711_20260105.log:" or a line number before each match.
void take_header_after_file_name(TextCursor& cursor, Line& line) {
  TextCursor ahead = cursor;
  const std::string_view name = ahead.take_while([](char c) { return c != '[' && c != ' '; });
  if ((name.empty() || name.ends_with(':') || name.ends_with('-')) && take_cann_header(ahead, line)) cursor = ahead;
}

bool take_prefix(TextCursor& cursor, Line& line, std::string& writer) {
  constexpr std::array kForms{launcher_rank, named_process,   python_logger, clock_label,
                              host_label,    bracketed_label, margin_mark};
  TextCursor start = cursor;
  start.take_while(is_blank_character);
  for (const auto form : kForms) {
    TextCursor ahead = start;
    const Prefix prefix = form(ahead, line);
    if (prefix == Prefix::none) continue;
    if (prefix == Prefix::identity) {
      const std::string_view label =
          start.rest.substr(0, std::min(start.rest.size() - ahead.rest.size(), kMaxPrefixBytes));
      writer += label.substr(0, label.find_last_not_of(":| ") + 1);
    }
    ahead.skip(" ");
    cursor = ahead;
    return true;
  }
  return false;
}

}  // namespace

Line split_prefixes(std::string_view whole, std::string& writer) {
  Line line{.width = whole.size()};
  while (!whole.empty() && is_blank_character(whole.back())) whole.remove_suffix(1);
  writer.clear();
  TextCursor cursor{whole};
  if (!take_cann_header(cursor, line)) {
    std::size_t count = 0;
    while (count < kMaxPrefixes && take_prefix(cursor, line, writer)) ++count;
    take_header_after_file_name(cursor, line);
  }
  line.text = cursor.rest;
  line.whole = whole;
  line.writer = writer;
  return line;
}

}  // namespace coretriage::logs
