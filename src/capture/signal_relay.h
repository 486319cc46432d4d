#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>

#include "io/descriptor.h"

namespace coretriage::capture {

/// Blocks every signal that can be passed on, in the calling thread and those that it starts.
class BlockedSignals {
 public:
  BlockedSignals();
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals();

  [[nodiscard]] const sigset_t& original_mask() const { return original_mask_; }
  [[nodiscard]] bool children_were_ignored() const { return child_action_.sa_handler == SIG_IGN; }
  /// Returns the next signal, or 0 if none came in time.
  [[nodiscard]] int wait(std::chrono::nanoseconds at_most) const;

 private:
  sigset_t blocked_{};
  sigset_t original_mask_{};
  struct sigaction child_action_ {};
};

/// Gives the command each signal once. It shares this process's group, so it has got those that were sent to the
/// group already, such as a terminal's Ctrl-C. Nothing in a signal says how it was sent; an idle `cat` in the same
/// group, with all signals blocked, does: it has a group's signals pending, and no others.
class SignalRelay {
 public:
  SignalRelay() { replace_witness(); }

  void pass_on(int signal, pid_t command);
  /// Ends the witness, which would count as part of the command's process tree.
  void dismiss_witness();

 private:
  void replace_witness();

  pid_t witness_ = 0;
  io::Descriptor witness_input_;
};

}  // namespace coretriage::capture
