#pragma once

#include <chrono>
#include <cstddef>

namespace coretriage::cli {

/// Shows on standard error, if that is a terminal, how far a long batch is. Leaves nothing behind.
class ProgressBar {
 public:
  explicit ProgressBar(std::size_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(std::size_t done);

 private:
  std::size_t total_;
  bool wanted_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace coretriage::cli
