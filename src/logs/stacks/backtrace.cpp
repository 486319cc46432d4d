#include "logs/stacks/backtrace.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "logs/stacks/process_output.h"
#include "model/text.h"

namespace coretriage::logs {
namespace {

constexpr std::size_t kMaxStackWriters = 4096;
/// How long a record may pause, for blank lines and the output of others.
constexpr std::uint64_t kLinesAfterRecord = 8;

/// Some web forms and chat programs join all lines. Returns where the frame after the first one starts.
std::size_t next_frame_in_line(std::string_view text) {
  for (std::size_t mark = text.find(" #", 1); mark != std::string_view::npos; mark = text.find(" #", mark + 1)) {
    std::string_view rest = text.substr(mark, 32);
    if (take_frame_number(rest) && !rest.empty()) return mark + 1;
  }
  return text.size();
}

/// Last words and a shell's message often come again with a backtrace, from a second run under a debugger.
void drop_repeats_without_frames(std::vector<Crash>& crashes) {
  std::set<std::tuple<std::string, std::string, std::string>> explained;
  for (const Crash& crash : crashes) {
    if (crash.threads.empty()) continue;
    for (const std::string& signal : {crash.stop_reason, crash.host.final_signal}) {
      explained.emplace(signal, "", "");
      explained.emplace(signal, crash.host.abort_message, crash.host.exception_type);
    }
  }
  std::erase_if(crashes, [&](const Crash& crash) {
    return crash.threads.empty() &&
           explained.contains({crash.stop_reason, crash.host.abort_message, crash.host.exception_type});
  });
}

class BacktraceScanner : public Scanner {
 public:
  explicit BacktraceScanner(symbols::Symbolizer& symbolizer) : symbolizer_(symbolizer) {}

  [[nodiscard]] std::vector<std::string_view> triggers() const override {
    // clang-format off
    return {"#0", "#1", "#2", "#3", "#4", "#5", "#6", "#7", "#8", "#9", "+0x",
            "received signal SIG", "terminated with signal", "Core was generated", "[Switching to ",
            "Current thread ", "Fatal Python error", "(core dumped)", "核心已转储", "段错误(吐核)", "已放弃(吐核)",
            "Segmentation fault", "terminate called", "pure virtual method", ": Assertion `", " detected ***",
            "*** Error in ", "Fatal glibc error", "free(): invalid", "double free", "malloc(): ", "realloc(): ",
            "munmap_chunk(", "malloc_consolidate(", "corrupted size", "corrupted double", "corrupted unsorted"};
    // clang-format on
  }
  /// Logs number their steps too, but a frame has an address, arguments or a bracketed name.
  [[nodiscard]] bool confirms(std::string_view from_trigger) const override {
    return !from_trigger.starts_with('#') || contains_any(from_trigger, {"0x", "(", "<", "&lt;", "::"});
  }

  [[nodiscard]] std::size_t lead_in() const override { return 32; }

  bool read(const Line& line) override {
    if (found_.bytes > kMaxStackTextBytes) return false;
    const std::string_view writer = outputs_.size() < kMaxStackWriters ? line.writer : "";
    auto output = outputs_.find(writer);
    if (output == outputs_.end()) output = outputs_.try_emplace(std::string(writer), found_).first;

    const bool joined = contains(line.text, "#0 ") && contains(line.text, " #1 ");
    Line part = line;
    std::string_view rest = line.text;
    do {
      part.text = rest.substr(0, joined ? next_frame_in_line(rest) : rest.size());
      rest.remove_prefix(part.text.size());
      if (output->second.read(part)) last_record_line_ = line.number;
    } while (!rest.empty());
    return last_record_line_ != 0 && line.number - last_record_line_ < kLinesAfterRecord;
  }

  [[nodiscard]] std::vector<Crash> finish() override {
    const bool cut = found_.bytes > kMaxStackTextBytes;
    for (auto& [writer, output] : outputs_) output.close();
    std::ranges::stable_sort(found_.by_line, {}, [](const auto& entry) { return entry.first; });
    std::vector<Crash> crashes;
    crashes.reserve(found_.by_line.size());
    for (auto& [line, transcript] : found_.by_line)
      crashes.push_back(to_crash(std::exchange(transcript, {}), symbolizer_));
    drop_repeats_without_frames(crashes);
    if (cut && !crashes.empty()) crashes.back().warnings.emplace_back(kTooMuchStackText);
    return crashes;
  }

 private:
  symbols::Symbolizer& symbolizer_;
  FoundTranscripts found_;
  std::map<std::string, ProcessOutput, std::less<>> outputs_;
  std::uint64_t last_record_line_ = 0;
};

}  // namespace

std::unique_ptr<Scanner> make_backtrace_scanner(symbols::Symbolizer& symbolizer) {
  return std::make_unique<BacktraceScanner>(symbolizer);
}

}  // namespace coretriage::logs
