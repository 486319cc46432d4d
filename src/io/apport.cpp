#include "io/apport.h"

#include <nettle/base64.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "coretriage/error.h"
#include "io/spool.h"
#include "model/text.h"

namespace coretriage::io {
namespace {

constexpr std::size_t kBase64Piece = 64 << 10;

/// Takes one line off the front of `text`, without its ending.
std::string_view take_report_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line.ends_with('\r') ? line.substr(0, line.size() - 1) : line;
}

/// Each line is encoded by itself, with its own padding. Returns false at a character that does not belong.
bool decode_base64_line(std::string_view line, Spool& out) {
  base64_decode_ctx context{};
  base64_decode_init(&context);
  std::array<std::uint8_t, BASE64_DECODE_LENGTH(kBase64Piece)> bytes;
  for (std::size_t at = 0; at < line.size(); at += kBase64Piece) {
    const std::string_view piece = line.substr(at, kBase64Piece);
    std::size_t count = 0;
    if (base64_decode_update(&context, &count, bytes.data(), piece.size(), piece.data()) == 0) return false;
    out.append(std::as_bytes(std::span(bytes).first(count)));
  }
  return true;
}

/// The value of a binary field, from its continuation lines. Where they are damaged, the decompressor will say so.
Blob decode_binary_field(const Blob& report, std::string_view lines) {
  Spool packed;
  while (lines.starts_with(' ')) {
    const std::string_view line = take_report_line(lines);
    if (!decode_base64_line(line, packed)) break;
    report.release(as_bytes(line));
  }
  return packed.finish();
}

}  // namespace

bool looks_like_apport(Bytes head) {
  std::string_view text = as_text(head);
  // apport writes ProblemType first, but promises no order: accept it anywhere in an opening run of fields.
  while (!text.empty()) {
    const std::string_view line = take_report_line(text);
    if (starts_with_any(line, {"ProblemType: ", "CoreDump: base64"})) return true;
    const std::string_view key = line.substr(0, line.find(':'));
    const bool is_field = key.size() < line.size() && !contains(key, " ");
    if (!is_field && !line.starts_with(' ')) return false;
  }
  return false;
}

std::optional<Unpacked> apport_core(const Blob& report) {
  for (std::string_view text = report.text(); !text.empty();) {
    if (take_report_line(text) != "CoreDump: base64") continue;
    const Blob packed = decode_binary_field(report, text);
    if (!is_compressed(packed.bytes())) throw Error("its CoreDump field is cut off, or neither gzip nor zstd");
    return decompress(packed);
  }
  return std::nullopt;
}

}  // namespace coretriage::io
