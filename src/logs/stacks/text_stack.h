#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "coretriage/model/crash.h"
#include "logs/stacks/frame_lines.h"
#include "logs/stacks/listed_modules.h"
#include "logs/stacks/messages.h"

namespace coretriage::logs {

/// What one scanner may keep of the stacks in a text. The rest is left out, with a warning.
inline constexpr std::size_t kMaxStackTextBytes = std::size_t{48} << 20;
inline constexpr std::string_view kTooMuchStackText = "the text holds too many stacks; the later ones were not read";

/// The frames of one thread, gathered from a text. They may come twice or with gaps, as in a debugger's session.
/// A frame that recurs is kept once, so an overflowed stack takes little memory.
class TextStack {
 public:
  explicit TextStack(ThreadLabel thread = {}) : label(std::move(thread)) {}

  /// Replaces an earlier frame of that number. Returns about how many more bytes are kept.
  std::size_t put(std::uint32_t number, ListedFrame listed);
  std::size_t append(ListedFrame listed) { return put(next_number(), std::move(listed)); }

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] std::uint32_t next_number() const { return empty() ? 0 : entries_.back().number + 1; }
  /// The frame of that number, without its variables, or null.
  [[nodiscard]] const Frame* find(std::uint32_t number) const;
  /// Whether the two have the same frames as far as both go.
  [[nodiscard]] bool agrees_with(const TextStack& other) const;

  /// Lets the frames refuse binaries of another build. Comes before `to_unit`.
  void check_against(ListedModules& modules) const;
  /// The thread, with recursion folded and with what the binaries add.
  [[nodiscard]] Unit to_unit(ListedModules& modules) const;

  ThreadLabel label;
  std::vector<std::string> notes;
  bool starts_in_call = false;  ///< Even the first frame is a return address, as when a program lists its own stack.

 private:
  struct Entry {
    std::uint32_t number;
    std::uint32_t distinct;
  };

  [[nodiscard]] bool is_in_call(std::size_t position) const;

  std::vector<Entry> entries_;  ///< By number.
  std::vector<ListedFrame> distinct_;
  std::unordered_map<std::string, std::uint32_t> index_;
  std::map<std::uint32_t, std::vector<Variable>> variables_;  ///< By number.
};

/// Whether two frames of a text stand for the same place in the program.
[[nodiscard]] bool is_same_place(const Frame& a, const Frame& b);

}  // namespace coretriage::logs
