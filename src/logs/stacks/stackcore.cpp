#include "logs/stacks/stackcore.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "logs/cursor.h"
#include "logs/stacks/gdb_frame.h"
#include "logs/stacks/stackcore_lines.h"
#include "model/signals.h"
#include "model/text.h"

namespace coretriage::logs {
namespace {

/// Registers and the kernel's version stand between the parts that are read.
constexpr std::size_t kMaxUnreadStackcoreLines = 64;

class StackcoreScanner : public Scanner {
 public:
  StackcoreScanner(const io::Input& input, symbols::Symbolizer& symbolizer)
      : symbolizer_(symbolizer),
        transcript_(transcript_from_file_name(input.name)),
        is_coretrace_(io::as_text(io::clamp(input.content.bytes(), 0, 16)).find("Signal ") <= 3) {}

  [[nodiscard]] std::vector<std::string_view> triggers() const override {
    if (is_coretrace_) return {"Signal "};
    // A device's file has no literal but "[stack]", which is too short to look for: its first frame stands in.
    return {"crash reason:", "crash task:", "crash pid:", "#0 0x", "#00 0x"};
  }
  [[nodiscard]] std::size_t lead_in() const override { return 8; }

  bool read(const Line& line) override {
    if (bytes_ > kMaxStackTextBytes) return false;
    const std::string_view text = trim(line.text);
    const bool understood =
        read_header(text) || (in_stack_ && (read_thread(text) || read_frame(text) || read_mapping(text)));
    patience_ = understood ? kMaxUnreadStackcoreLines : patience_ - std::min<std::size_t>(patience_, 1);
    return patience_ > 0 || is_coretrace_;
  }

  [[nodiscard]] std::vector<Crash> finish() override {
    close();
    if (bytes_ > kMaxStackTextBytes && !crashes_.empty()) crashes_.back().warnings.emplace_back(kTooMuchStackText);
    return std::move(crashes_);
  }

 private:
  struct Mapping {
    Address end = 0;
    Address module_start = 0;
    std::string path;
  };

  void close() {
    if (transcript_.has_frames() || (has_reason_ && !transcript_.signal.empty())) {
      bytes_ += sizeof(Crash);
      crashes_.push_back(to_crash(transcript_, symbolizer_));
      transcript_ = {.kind = CrashKind::stackcore};
    }
    has_reason_ = false;
    mappings_.clear();
  }

  void read_reason(TextCursor cursor) {
    cursor.take_while(is_blank_character);
    cursor.skip("signal ");
    if (const auto number = cursor.take_decimal()) transcript_.signal = signal_name(*number);
    if (cursor.rest.starts_with("SIG")) transcript_.signal = cursor.take_while(is_word_character);
    has_reason_ = true;
  }

  bool read_header(std::string_view text) {
    TextCursor cursor{text};
    if (is_any_of(text, {"[process]", "[stack]", "[maps]"})) {
      if (text != "[maps]" && transcript_.has_frames()) close();
      in_stack_ = text == "[stack]";
    } else if (cursor.skip("crash reason:")) {
      read_reason(cursor);
    } else if (cursor.skip("crash task:")) {
      transcript_.facts.command = trim(cursor.rest);
    } else if (cursor.skip("crash pid:")) {
      transcript_.pid = TextCursor{trim(cursor.rest)}.take_decimal();
    } else if (cursor.skip("crash tid:")) {
      transcript_.failed_thread.tid = TextCursor{trim(cursor.rest)}.take_decimal();
    } else {
      return read_coretrace_header(cursor);
    }
    return true;
  }

  bool read_coretrace_header(TextCursor cursor) {
    const auto signal = cursor.skip("Signal ") ? cursor.take_decimal() : std::nullopt;
    const auto pid = cursor.skip(" pid ") ? cursor.take_decimal() : std::nullopt;
    if (!signal || !pid || !cursor.rest.empty()) return false;
    if (transcript_.has_frames()) close();
    transcript_.signal = signal_name(*signal);
    transcript_.failed_thread.tid = pid;
    in_stack_ = true;
    return true;
  }

  bool read_thread(std::string_view text) {
    const auto label = parse_stackcore_thread(text);
    if (!label) return false;
    if (const auto process = decimal_after(text, " TGID "); process && contains(text, " comm"))
      transcript_.pid = process;
    transcript_.add_stack(*label);
    bytes_ += sizeof(TextStack) + label->name.size();
    return true;
  }

  bool read_frame(std::string_view text) {
    const auto number = take_frame_number(text);
    auto listed = number ? parse_stackcore_frame(text) : parse_resolved_coretrace_frame(text);
    if (!listed) return false;
    if (listed->frame.module.empty()) find_module(listed->frame);
    if (transcript_.stacks.empty()) transcript_.add_stack({.tid = transcript_.pid, .current = true});
    TextStack& stack = transcript_.stacks.back();
    bytes_ += stack.put(number.value_or(stack.next_number()), std::move(*listed));
    return true;
  }

  /// A coretrace file lists "start-end path" before the threads.
  bool read_mapping(std::string_view text) {
    TextCursor cursor{text};
    const auto start = parse_hex(cursor.take_while(is_word_character));
    const auto end = cursor.skip("-") ? parse_hex(cursor.take_while(is_word_character)) : std::nullopt;
    if (!start || !end) return false;
    const std::string path(trim(cursor.rest));
    const Mapping* previous = mappings_.empty() ? nullptr : &mappings_.rbegin()->second;
    mappings_[*start] = {*end, previous != nullptr && previous->path == path ? previous->module_start : *start, path};
    bytes_ += 2 * sizeof(Mapping) + path.size();
    return true;
  }

  void find_module(Frame& frame) const {
    const auto after = frame.pc ? mappings_.upper_bound(*frame.pc) : mappings_.begin();
    if (after == mappings_.begin() || frame.pc >= std::prev(after)->second.end) return;
    frame.module = std::prev(after)->second.path;
    frame.offset = frame.pc.value_or(0) - std::prev(after)->second.module_start;
  }

  symbols::Symbolizer& symbolizer_;
  Transcript transcript_;
  bool is_coretrace_;  ///< By its first word, which may follow a byte-order mark.
  std::map<Address, Mapping> mappings_;
  std::vector<Crash> crashes_;
  bool in_stack_ = false;
  bool has_reason_ = false;
  std::size_t patience_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<Scanner> make_stackcore_scanner(const io::Input& input, symbols::Symbolizer& symbolizer) {
  return std::make_unique<StackcoreScanner>(input, symbolizer);
}

}  // namespace coretriage::logs
