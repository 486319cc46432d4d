#pragma once

// How `run` keeps a copy of a command's output, by which a later triage knows one.

#include <string_view>

namespace coretriage {

/// The first line. It makes the copy a log whatever the command prints, be it a core, an archive or a report.
inline constexpr std::string_view kRunOutputTitle = "Output of the command:\n";

/// The copies lie in ARTIFACTS/run-N/, and the cores in ARTIFACTS.
inline constexpr std::string_view kRunFolderPrefix = "run-";
inline constexpr std::string_view kMergedOutputName = "output.log";
inline constexpr std::string_view kStandardOutputName = "stdout.log";
inline constexpr std::string_view kStandardErrorName = "stderr.log";

}  // namespace coretriage
