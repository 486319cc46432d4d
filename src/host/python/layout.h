#pragma once

// Where CPython keeps what a traceback needs. The offsets hold for 64-bit Linux, for release and debug builds, and for
// every patch release of a version. A test checks them against each version's own headers.

#include <array>
#include <cstdint>
#include <optional>

namespace coretriage::host::python {

/// How the records tell which call of the C evaluator runs which Python frames.
enum class Nesting {
  one_call_each,    ///< Each frame has a call of its own, and nothing points to the C stack.
  c_frame_each,     ///< The same, and a chain of `CFrame` records lies on the C stack.
  c_frame_per_run,  ///< One call and one `_PyCFrame` serve all frames up to one with `is_entry`.
  entry_frames,     ///< Each call puts a frame of its own, which runs no code, on the C stack.
};

enum class LineTable { lnotab, ranges, locations };

struct Layout {
  unsigned minor = 0;
  Nesting nesting{};
  LineTable line_table{};

  std::uint32_t runtime_interpreters = 0;  ///< _PyRuntimeState
  std::uint32_t interpreter_next = 0;      ///< PyInterpreterState
  std::uint32_t interpreter_threads = 0;

  std::uint32_t thread_pthread = 0;  ///< PyThreadState
  std::optional<std::uint32_t> thread_tid;
  std::optional<std::uint32_t> thread_frame;  ///< Absent where the current frame is in the innermost C frame.
  std::uint32_t thread_c_frame = 0;

  std::uint32_t c_frame_previous = 0;  ///< CFrame or _PyCFrame
  std::uint32_t c_frame_current = 0;

  std::uint32_t frame_previous = 0;  ///< PyFrameObject or _PyInterpreterFrame
  std::uint32_t frame_code = 0;
  std::uint32_t frame_instruction = 0;  ///< An index with the first two line tables, then a pointer.
  std::uint32_t frame_owner = 0;
  std::uint32_t frame_is_entry = 0;

  std::uint32_t code_file = 0;  ///< PyCodeObject
  std::uint32_t code_name = 0;
  std::uint32_t code_first_line = 0;
  std::uint32_t code_line_table = 0;
  std::uint32_t code_first_traceable = 0;
  std::uint32_t code_instructions = 0;

  std::uint32_t ascii_text = 0;    ///< The size of PyASCIIObject.
  std::uint32_t compact_text = 0;  ///< The size of PyCompactUnicodeObject.
};

// The same in every version.
inline constexpr std::uint32_t kThreadNext = 8;
inline constexpr std::uint32_t kThreadInterpreter = 16;
inline constexpr std::uint32_t kObjectLength = 16;
inline constexpr std::uint32_t kBytesData = 32;
inline constexpr std::uint32_t kStringState = 32;
inline constexpr std::uint8_t kOwnedByGenerator = 1;
inline constexpr std::uint8_t kOwnedByCStack = 3;
/// In the `_PyRuntimeState` of 3.13 and later.
inline constexpr std::uint32_t kRuntimeFreeThreaded = 16;

// clang-format off
inline constexpr std::array kLayouts{
    Layout{.minor = 9, .nesting = Nesting::one_call_each, .line_table = LineTable::lnotab,
           .runtime_interpreters = 32, .interpreter_next = 0, .interpreter_threads = 8,
           .thread_pthread = 176, .thread_frame = 24,
           .frame_previous = 24, .frame_code = 32, .frame_instruction = 104,
           .code_file = 104, .code_name = 112, .code_first_line = 40, .code_line_table = 120,
           .ascii_text = 48, .compact_text = 72},
    Layout{.minor = 10, .nesting = Nesting::c_frame_each, .line_table = LineTable::ranges,
           .runtime_interpreters = 32, .interpreter_next = 0, .interpreter_threads = 8,
           .thread_pthread = 176, .thread_frame = 24, .thread_c_frame = 48,
           .c_frame_previous = 8,
           .frame_previous = 24, .frame_code = 32, .frame_instruction = 96,
           .code_file = 104, .code_name = 112, .code_first_line = 40, .code_line_table = 120,
           .ascii_text = 48, .compact_text = 72},
    Layout{.minor = 11, .nesting = Nesting::c_frame_per_run, .line_table = LineTable::locations,
           .runtime_interpreters = 40, .interpreter_next = 0, .interpreter_threads = 16,
           .thread_pthread = 152, .thread_tid = 160, .thread_c_frame = 56,
           .c_frame_previous = 16, .c_frame_current = 8,
           .frame_previous = 48, .frame_code = 32, .frame_instruction = 56, .frame_owner = 69, .frame_is_entry = 68,
           .code_file = 112, .code_name = 120, .code_first_line = 72, .code_line_table = 136,
           .code_first_traceable = 168, .code_instructions = 184,
           .ascii_text = 48, .compact_text = 72},
    Layout{.minor = 12, .nesting = Nesting::entry_frames, .line_table = LineTable::locations,
           .runtime_interpreters = 40, .interpreter_next = 0, .interpreter_threads = 72,
           .thread_pthread = 136, .thread_tid = 144, .thread_c_frame = 56,
           .c_frame_previous = 8, .c_frame_current = 0,
           .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 70,
           .code_file = 112, .code_name = 120, .code_first_line = 68, .code_line_table = 136,
           .code_first_traceable = 176, .code_instructions = 192,
           .ascii_text = 40, .compact_text = 56},
    Layout{.minor = 13, .nesting = Nesting::entry_frames, .line_table = LineTable::locations,
           .runtime_interpreters = 632, .interpreter_next = 7264, .interpreter_threads = 7344,
           .thread_pthread = 152, .thread_tid = 160, .thread_frame = 72,
           .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 70,
           .code_file = 112, .code_name = 120, .code_first_line = 68, .code_line_table = 136,
           .code_first_traceable = 184, .code_instructions = 200,
           .ascii_text = 40, .compact_text = 56},
};
// clang-format on

}  // namespace coretriage::host::python
