#include "capture/signal_relay.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "capture/proc.h"
#include "capture/spawn.h"

namespace coretriage::capture {

BlockedSignals::BlockedSignals() {
  // A fault of this process is delivered even if its signal is blocked.
  sigfillset(&blocked_);
  pthread_sigmask(SIG_BLOCK, &blocked_, &original_mask_);
  // While SIGCHLD is ignored, children leave no exit status.
  const struct sigaction by_default {};
  sigaction(SIGCHLD, &by_default, &child_action_);
}

BlockedSignals::~BlockedSignals() {
  sigaction(SIGCHLD, &child_action_, nullptr);
  pthread_sigmask(SIG_SETMASK, &original_mask_, nullptr);
}

int BlockedSignals::wait(std::chrono::nanoseconds at_most) const {
  constexpr long kNanosecondsPerSecond = 1'000'000'000;
  const long nanoseconds = std::max<long>(at_most.count(), 0);
  const timespec limit{nanoseconds / kNanosecondsPerSecond, nanoseconds % kNanosecondsPerSecond};
  siginfo_t info{};
  const int signal = sigtimedwait(&blocked_, &info, &limit);
  // A write of ours can raise SIGXFSZ or SIGPIPE. Those are not the command's business.
  const bool own = signal != SIGCHLD && info.si_code == SI_USER && info.si_pid == getpid();
  return signal < 0 || own ? 0 : signal;
}

void SignalRelay::pass_on(int signal, pid_t command) {
  const bool sent_to_group = witness_ != 0 && TaskStatus(witness_).has_signal("ShdPnd", signal);
  if (!sent_to_group || getpgid(command) != getpgrp()) kill(command, signal);
  if (sent_to_group) replace_witness();
}

void SignalRelay::dismiss_witness() {
  // If it is no child any more, someone has killed it, and its pid may be another's.
  if (witness_ != 0 && waitpid(witness_, nullptr, WNOHANG) == 0) {
    kill(witness_, SIGKILL);
    waitpid(witness_, nullptr, 0);
  }
  witness_ = 0;
}

void SignalRelay::replace_witness() {
  dismiss_witness();
  Pipe input = make_pipe();
  witness_ = spawn_cat(input.reader.get(), -1);
  witness_input_ = std::move(input.writer);
}

}  // namespace coretriage::capture
