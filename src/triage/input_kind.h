#pragma once

#include <string_view>

#include "io/blob.h"

namespace coretriage::pipeline {

enum class InputKind {
  host_core,
  npu_core,
  exception_dump,
  apport,
  text,
  report,
  binary,
  kernel_json,
  archive,
  empty,
  other
};

/// As `InputResult::kind` spells it.
[[nodiscard]] std::string_view kind_name(InputKind kind);

/// By content, looking inside compressed files.
[[nodiscard]] InputKind classify(const io::Blob& content);

// Names decide nothing about how a file is read, only whether it matters that it cannot be.
[[nodiscard]] bool named_like_core_or_dump(std::string_view path);
[[nodiscard]] bool named_like_log(std::string_view path);
[[nodiscard]] bool named_like_sanitizer_log(std::string_view path);
/// Wheels, jars and checkpoints are zip files too, but hold no evidence.
[[nodiscard]] bool named_like_archive(std::string_view path);

}  // namespace coretriage::pipeline
