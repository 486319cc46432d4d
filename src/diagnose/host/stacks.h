#pragma once

// Questions about the stacks of a Linux process.

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "coretriage/model/crash.h"

namespace coretriage::diagnose {

using Frames = std::span<const Frame>;

/// The stack at the first fault, without the frames of any crash handler. Empty for a crash on a device.
[[nodiscard]] Frames fault_frames(const Crash& crash);
/// Whether the process failed by itself, rather than being stopped from outside.
[[nodiscard]] bool failed_by_itself(const Crash& crash);
/// Whether an instruction caused this signal, as far as the evidence says.
[[nodiscard]] bool faulted_with(const Crash& crash, std::string_view signal);
/// Whether it called abort, or may have: a pasted backtrace need not name the signal.
[[nodiscard]] bool may_have_aborted(const Crash& crash);

/// The innermost frame of one of these functions, in whichever spelling libc has for them. May be null.
[[nodiscard]] const Frame* find_call(Frames frames, std::initializer_list<std::string_view> functions);
/// The frames further out than one of them.
[[nodiscard]] Frames callers_of(Frames frames, const Frame& frame);
/// The frames of the C and C++ run time at the top of a stack.
[[nodiscard]] Frames runtime_frames(Frames frames);
/// The innermost frame of the user's, or else the innermost outside the run time. May be null.
[[nodiscard]] const Frame* responsible_frame(Frames frames);

/// "parse (main.c:12)", "parse" or "libfoo.so+0x1a2b".
[[nodiscard]] std::string describe_frame(const Frame& frame);
/// The same for the responsible frame, or "unknown code".
[[nodiscard]] std::string describe_responsible(Frames frames);
/// In double quotes and on one line, shortened if it is long.
[[nodiscard]] std::string quoted_text(std::string_view text);

}  // namespace coretriage::diagnose
