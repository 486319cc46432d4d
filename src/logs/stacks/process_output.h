#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "logs/line.h"
#include "logs/stacks/gdb_frame.h"
#include "logs/stacks/transcript.h"

namespace coretriage::logs {

/// What the readers of one text have found so far.
struct FoundTranscripts {
  std::vector<std::pair<std::uint64_t, Transcript>> by_line;
  std::size_t bytes = 0;  ///< Roughly what they and the unfinished ones take.
};

/// Follows what one process prints, or the debugger that runs it, and cuts that into a transcript for each failure.
class ProcessOutput {
 public:
  explicit ProcessOutput(FoundTranscripts& found) : found_(found) {}

  /// Returns true if the line was part of a failure.
  bool read(const Line& line);
  /// Hands over the open transcript, if it tells of a failure.
  void close();

 private:
  /// Who listed the frames. Two listings are two transcripts.
  enum class Lister { none, gdb, glibc, systemd, faulthandler };

  struct OpenFrame {
    std::uint32_t number;
    GdbFrame text;
    bool at_stop = false;  ///< What gdb prints when the program stops, before any `bt`.
  };

  bool read_text(std::string_view text, std::size_t width);
  bool read_signal(std::string_view text);
  bool read_last_words(std::string_view text);
  bool read_thread(std::string_view text);
  bool read_remark(std::string_view text);
  bool read_numbered_frame(std::string_view text, std::size_t width);
  bool read_plain_frame(std::string_view text);
  void add_glibc_frame(ListedFrame listed);
  void close_frame();
  void begin_listing(Lister lister);
  void select_thread(const ThreadLabel& label);
  TextStack& current_stack();

  struct Progress {
    Transcript transcript;
    Lister lister = Lister::none;
    std::optional<SignalMessage::Speaker> speaker;  ///< Of the latest signal.
    bool has_backtrace = false;                     ///< More than the frame at which a debugger stopped.
    bool expects_stop_frame = false;
    bool seen_trampoline = false;
    std::uint64_t first_line = 0;
    std::uint64_t last_line = 0;
    std::optional<std::size_t> stack;
    std::map<std::int64_t, std::size_t> stack_of_number;
  };

  FoundTranscripts& found_;
  Progress now_;
  std::optional<OpenFrame> frame_;
  std::uint64_t line_ = 0;
  std::uint64_t last_frame_line_ = 0;
  std::pair<std::uint64_t, std::string> mention_;  ///< The latest line that names a signal in its own words.
};

}  // namespace coretriage::logs
