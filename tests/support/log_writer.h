#pragma once

// Writes device logs from the runtime's format strings, and damages them as pasting does.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "coretriage/model/crash.h"

namespace coretriage::test {

using Lines = std::vector<std::string>;

/// A fault of one vector core of a 910B. By default a copy writes to a bad address at offset 0x128 of the kernel.
struct LoggedFault {
  int pid = 4242;
  std::string time = "2026-05-04-10:20:30";
  int device = 0;
  int serial = 3;
  int task = 9;
  int core = 11;
  int block = 5;
  std::string kernel = "blend_rows";
  std::uint64_t start = 0x12c041200000;
  std::uint64_t offset = 0x128;  ///< Of the faulting instruction. The core stops 0x40 later.
  std::string first_word = "0x800000";
  std::string task_code = "0x31";
  std::string acl_code = "507035";

  [[nodiscard]] std::string core_line() const;
  [[nodiscard]] std::string extend_line() const;
  [[nodiscard]] std::string kernel_line() const;
  [[nodiscard]] Lines messages() const;
  /// Each with CANN's log header.
  [[nodiscard]] Lines as_plog(const Lines& messages) const;
  [[nodiscard]] Lines plog() const { return as_plog(messages()); }
  /// As torch_npu prints the report.
  [[nodiscard]] Lines console() const;
  /// What a rank prints when it gives up waiting for the others.
  [[nodiscard]] Lines collective_timeout() const;
};

Lines operator+(Lines first, const Lines& second);
std::string text_of(const Lines& lines, const std::string& line_end = "\n");
Lines each_line(const Lines& lines, const std::function<std::string(const std::string&)>& change);
Lines prefixed(const std::string& prefix, const Lines& lines);
/// One line of each in turn.
Lines interleaved(const std::vector<Lines>& writers);
Lines wrapped(const Lines& lines, std::size_t width, bool at_blanks);
/// `text` must be ASCII.
std::string as_utf16(const std::string& text, bool big_endian);

/// Through the text reader and the join, in this process.
std::vector<Crash> crashes_in(const std::string& text, const std::string& name = "job.log");
/// Fails the test unless there is exactly one.
Crash crash_in(const std::string& text, const std::string& name = "job.log");
inline Crash crash_in(const Lines& lines) { return crash_in(text_of(lines)); }

}  // namespace coretriage::test
