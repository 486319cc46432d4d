#pragma once

#include <optional>
#include <string_view>

#include "logs/stacks/frame_lines.h"
#include "logs/stacks/transcript.h"

namespace coretriage::logs {

/// What the name of a stackcore or coretrace file says: the signal, the program, its process or thread, and the time.
[[nodiscard]] Transcript transcript_from_file_name(std::string_view name);

/// "Thread 1 (8120, infer)", or "PID 8133 TGID 8120 comm infer".
[[nodiscard]] std::optional<ThreadLabel> parse_stackcore_thread(std::string_view text);

/// A frame after its number: "0xPC 0xBASE module (function)", a bare "0xPC", or, once asys has been over the file,
/// "0xPC function in file:line from module".
[[nodiscard]] std::optional<ListedFrame> parse_stackcore_frame(std::string_view text);
/// What asys makes of a coretrace frame: "0xPC    0xOFFSET: function at file:line    module".
[[nodiscard]] std::optional<ListedFrame> parse_resolved_coretrace_frame(std::string_view text);

}  // namespace coretriage::logs
