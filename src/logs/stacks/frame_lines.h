#pragma once

// The frames that take one line each.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "coretriage/model/frame.h"

namespace coretriage::logs {

/// A frame as a text lists it. If the text has no line number, the binary may still give one.
struct ListedFrame {
  Frame frame;
  std::string symbol;  ///< As spelled there, where the text counts from a symbol instead of giving `frame.offset`.
  std::uint64_t symbol_offset = 0;
};

/// glibc's backtrace: "libfoo.so(_Z3runv+0x1c)[0x7f...]", "libfoo.so(+0x1714) [0x7f...]", "./app[0x401136]".
[[nodiscard]] std::optional<ListedFrame> parse_glibc_frame(std::string_view text);
/// systemd-coredump's, after the number: "0x00007f... raise (libc.so.6 + 0x3bfb2)".
[[nodiscard]] std::optional<Frame> parse_systemd_frame(std::string_view text);
/// Python's faulthandler: `File "train.py", line 7 in step`.
[[nodiscard]] std::optional<Frame> parse_faulthandler_frame(std::string_view text);

}  // namespace coretriage::logs
