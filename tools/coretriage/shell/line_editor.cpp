#include "line_editor.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include "coretriage/error.h"

namespace coretriage::cli::shell {
namespace {

constexpr int kHistoryLines = 1000;

std::string find_history_file() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  const bool has_state = state != nullptr && *state == '/';
  if (!has_state && home == nullptr) return "";
  const std::string folder = (has_state ? state : home + std::string("/.local/state")) + "/coretriage";
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  return error ? "" : folder + "/history";
}

/// While it lives, Ctrl-C interrupts a read instead of ending the program.
class InterruptibleRead {
 public:
  InterruptibleRead() {
    struct sigaction action = {};
    action.sa_handler = [](int /*signal*/) {};
    sigaction(SIGINT, &action, &previous_);
  }
  ~InterruptibleRead() { sigaction(SIGINT, &previous_, nullptr); }
  InterruptibleRead(const InterruptibleRead&) = delete;
  InterruptibleRead& operator=(const InterruptibleRead&) = delete;

 private:
  struct sigaction previous_ = {};
};

}  // namespace

LineEditor::LineEditor(std::string prompt, Completer completer)
    : prompt_(std::move(prompt)),
      completer_(std::move(completer)),
      history_file_(find_history_file()),
      history_(history_init(), history_end),
      editor_(nullptr, el_end) {
  std::setlocale(LC_CTYPE, "");
  editor_.reset(el_init("coretriage", stdin, stdout, stderr));
  if (!history_ || !editor_) throw Error("cannot set up the terminal for editing");
  HistEvent event{};
  history(history_.get(), &event, H_SETSIZE, kHistoryLines);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  history(history_.get(), &event, H_LOAD, history_file_.c_str());
  EditLine* const editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_PROMPT, prompt_of);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_ADDFN, "complete", "Complete a command", complete);
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
}

std::optional<std::string> LineEditor::read_line() {
  const InterruptibleRead interruptible;
  int length = 0;
  const char* const line = el_gets(editor_.get(), &length);
  if (line == nullptr) {
    const bool interrupted = length < 0 && errno == EINTR;
    fmt::print("\n");
    return interrupted ? std::optional<std::string>("") : std::nullopt;
  }
  if (length > 1) {
    HistEvent event{};
    history(history_.get(), &event, H_ENTER, line);
    history(history_.get(), &event, H_SAVE, history_file_.c_str());
  }
  return line;
}

LineEditor& LineEditor::owner_of(EditLine* editor) {
  void* owner = nullptr;
  el_get(editor, EL_CLIENTDATA, &owner);
  return *static_cast<LineEditor*>(owner);
}

char* LineEditor::prompt_of(EditLine* editor) { return owner_of(editor).prompt_.data(); }

unsigned char LineEditor::complete(EditLine* editor, int /*key*/) {
  const LineInfo* const info = el_line(editor);
  const std::string line(info->buffer, info->cursor);
  const std::vector<std::string> choices = owner_of(editor).completer_(line);
  if (choices.empty()) return CC_REFRESH_BEEP;
  const std::string& first = choices.front();
  const std::string shared(first.begin(), std::ranges::mismatch(first, choices.back()).in1);
  const std::size_t typed = std::min(shared.size(), line.size() - (line.rfind(' ') + 1));
  const std::string addition = shared.substr(typed) + (choices.size() == 1 ? " " : "");
  if (!addition.empty()) return el_insertstr(editor, addition.c_str()) == 0 ? CC_REFRESH : CC_ERROR;
  fmt::print("\n");
  for (const std::string& choice : choices) fmt::print("{}  ", choice);
  fmt::print("\n");
  return CC_REDISPLAY;
}

}  // namespace coretriage::cli::shell
