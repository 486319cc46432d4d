#pragma once

// libdw can crash or stall on damaged input, so whatever calls it does so in a child process, with a deadline.

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>

namespace coretriage::cli {

/// Runs `work` in a child that dies with this process and leaves no core, and exits with its result.
[[nodiscard]] pid_t start_child(const std::function<int()>& work);

/// Runs a whole command in a child, and returns its exit status. Throws an `Error` about `input` if the child dies.
[[nodiscard]] int run_isolated(const std::string& input, const std::function<int()>& command);

/// In a child: ends it if reading `bytes` of input takes far longer than it should. Replaces the last deadline.
void set_deadline(std::uint64_t bytes);
void clear_deadline();

/// Waits for a child, and returns its status as `waitpid` gives it.
[[nodiscard]] int wait_for(pid_t child);
/// Why a child with that status did not finish its work.
[[nodiscard]] std::string explain_death(int status);

}  // namespace coretriage::cli
