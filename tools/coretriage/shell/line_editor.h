#pragma once

#include <histedit.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace coretriage::cli::shell {

/// Reads lines from the terminal with libedit: editing, completion on Tab, and a history that outlives the session.
class LineEditor {
 public:
  /// Gives the words that can finish the last word of a line, sorted.
  using Completer = std::function<std::vector<std::string>(std::string_view line)>;

  LineEditor(std::string prompt, Completer completer);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  /// Nothing at the end of input. Ctrl-C gives an empty line.
  [[nodiscard]] std::optional<std::string> read_line();

 private:
  static LineEditor& owner_of(EditLine* editor);
  static char* prompt_of(EditLine* editor);
  static unsigned char complete(EditLine* editor, int key);

  std::string prompt_;
  Completer completer_;
  std::string history_file_;  ///< Empty when there is nowhere to keep it.
  std::unique_ptr<History, decltype(&history_end)> history_;
  std::unique_ptr<EditLine, decltype(&el_end)> editor_;
};

}  // namespace coretriage::cli::shell
