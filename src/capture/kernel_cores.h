#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace coretriage::capture {

/// Finds the cores that the kernel writes for a command that is not traced. Other jobs may write theirs to the same
/// folder, so the command gets a variable with a unique value, which its cores then hold.
class KernelCores {
 public:
  KernelCores();

  /// "NAME=value", for the command's environment.
  [[nodiscard]] const std::string& mark() const { return mark_; }
  /// Raises the core limit of a process as far as it may go.
  static void allow(pid_t pid);
  /// Whether the kernel would have written cores without that.
  [[nodiscard]] static bool wanted_by_user();
  [[nodiscard]] std::vector<std::string> find() const;

 private:
  std::string mark_;
  time_t start_;
};

}  // namespace coretriage::capture
