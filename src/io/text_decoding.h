#pragma once

// Text as people save it: UTF-8, UTF-16 or GBK, with or without a byte-order mark, with any line end.

#include <cstddef>
#include <string>
#include <string_view>

#include "io/bytes.h"

namespace coretriage::io {

/// `bytes` is UTF-8 or GBK, which agree on ASCII and are told apart line by line.
enum class Encoding { bytes, utf16_little, utf16_big };

struct TextFormat {
  Encoding encoding = Encoding::bytes;
  std::size_t mark_size = 0;  ///< Of the byte-order mark.
};

/// Judges by the first few kilobytes, as does `looks_like_text`.
[[nodiscard]] TextFormat detect_text_format(Bytes head);
/// True for an empty file too.
[[nodiscard]] bool looks_like_text(Bytes head);

/// A whole small file as UTF-8 with "\n" line ends and no byte-order mark.
[[nodiscard]] std::string decode_text(Bytes bytes);

/// Appends a character, at most U+10FFFF, as UTF-8.
void append_code_point(char32_t c, std::string& out);
/// Appends UTF-8 and returns the bytes consumed: all but a last, incomplete character.
std::size_t append_utf16(Bytes bytes, Encoding encoding, std::string& out);
/// Appends one line as UTF-8, converting it if it is GBK. Bytes that fit neither encoding stay as they are.
void append_line_as_utf8(std::string_view line, std::string& out);

}  // namespace coretriage::io
