#include "progress_bar.h"

#include <unistd.h>

#include <iostream>
#include <string>

namespace coretriage::cli {

ProgressBar::ProgressBar(std::size_t total) : total_(total), wanted_(total > 1 && isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::cerr << "\r\x1b[K";
}

void ProgressBar::show(std::size_t done) {
  constexpr std::size_t kWidth = 30;
  constexpr std::chrono::milliseconds kInterval(100);
  const auto now = std::chrono::steady_clock::now();
  if (!wanted_ || now < next_draw_) return;
  next_draw_ = now + kInterval;
  drawn_ = true;
  const std::size_t filled = done * kWidth / total_;
  std::cerr << "\r[" + std::string(filled, '#') + std::string(kWidth - filled, '.') + "] " + std::to_string(done) +
                   '/' + std::to_string(total_) + " inputs";
}

}  // namespace coretriage::cli
