#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "host/locals/storage.h"

namespace coretriage::host::locals {

inline constexpr std::size_t kMaxShownStringBytes = 200;

/// Text between quotes, with C's escapes. Well-formed UTF-8 stays as it is.
[[nodiscard]] std::string quote(std::string_view text, char mark = '"');
/// `text` quoted, and followed by "..." if it is longer than is shown. Nothing for an environment variable.
[[nodiscard]] std::optional<std::string> show_text(std::string_view text);
/// Nothing if it cannot be read.
[[nodiscard]] std::optional<std::string> show_c_string(const io::AddressSpace& memory, Address address);

/// libstdc++'s string, in the layout of C++11 or in the older one that CANN's libraries are built with.
/// One that is not constructed yet, or is destroyed or damaged, is not shown.
[[nodiscard]] std::string show_std_string(const Storage& storage, bool cxx11);

}  // namespace coretriage::host::locals
