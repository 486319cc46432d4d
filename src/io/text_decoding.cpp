#include "io/text_decoding.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "model/text.h"

namespace coretriage::io {
namespace {

constexpr std::size_t kSampleBytes = 8192;
constexpr char32_t kReplacementCharacter = 0xfffd;
constexpr unsigned kFirstGbkLead = 0x81;
constexpr unsigned kFirstGbkTrail = 0x40;

bool is_binary_control(char32_t c) { return c < '\a' || (c > '\r' && c < ' ' && c != '\x1b'); }
bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

char32_t utf16_unit(Bytes bytes, std::size_t offset, Encoding encoding) {
  const auto first = std::to_integer<char32_t>(bytes[offset]);
  const auto second = std::to_integer<char32_t>(bytes[offset + 1]);
  return encoding == Encoding::utf16_little ? first | second << 8 : first << 8 | second;
}

// A log is largely ASCII in any language, so every other byte of it is zero.
bool reads_as_utf16(Bytes sample, Encoding encoding) {
  std::size_t ascii = 0;
  std::size_t controls = 0;
  for (std::size_t offset = 0; offset + 1 < sample.size(); offset += 2) {
    const char32_t unit = utf16_unit(sample, offset, encoding);
    if (is_binary_control(unit)) {
      ++controls;
    } else if (unit < 0x80) {
      ++ascii;
    }
  }
  return ascii > sample.size() / 8 && controls * 50 <= ascii;
}

// One row for each lead byte, with a character for each trail byte from 0x40 on; '?' where GBK has none.
// The table is compiled in because a static executable cannot load iconv's modules.
std::vector<std::vector<std::string_view>> parse_gbk_table() {
  const char* const table =
#include "io/tables/gbk.tsv.inc"
      ;
  std::vector<std::vector<std::string_view>> rows;
  for (std::string_view row : split(table, '\n')) {
    row.remove_prefix(row.find('\t') + 1);
    auto& characters = rows.emplace_back();
    while (const std::size_t length = utf8_length(row)) {
      characters.push_back(row.substr(0, length));
      row.remove_prefix(length);
    }
  }
  return rows;
}

/// Empty if `text` does not start with a two-byte GBK character.
std::string_view gbk_character(std::string_view text) {
  static const auto kRows = parse_gbk_table();
  if (text.size() < 2) return {};
  const unsigned row = static_cast<unsigned char>(text[0]) - kFirstGbkLead;
  const unsigned column = static_cast<unsigned char>(text[1]) - kFirstGbkTrail;
  if (row >= kRows.size() || column >= kRows[row].size() || kRows[row][column] == "?") return {};
  return kRows[row][column];
}

// Some pairs of Chinese characters in GBK are also well-formed UTF-8, for scripts that no path here would use.
bool is_implausible_in_utf8(std::string_view character) {
  const auto lead = static_cast<unsigned char>(character.front());
  return character.size() == 2 && ((lead >= 0xc7 && lead <= 0xcb) || lead >= 0xd5);
}

struct Utf8Fit {
  std::size_t wide = 0;  ///< Characters of three or four bytes, which GBK seldom imitates.
  std::size_t misfits = 0;
};

Utf8Fit fit_as_utf8(std::string_view line) {
  Utf8Fit fit;
  while (!line.empty()) {
    const std::size_t length = is_ascii(line.front()) ? 1 : utf8_length(line);
    if (length == 0 || is_implausible_in_utf8(line.substr(0, length))) ++fit.misfits;
    if (length > 2) ++fit.wide;
    line.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return fit;
}

/// False, with `out` in any state, if the line is not GBK. Its last character may be cut.
bool append_gbk(std::string_view line, std::string& out) {
  while (!line.empty()) {
    if (is_ascii(line.front()) || line.size() == 1) {
      out += line.front();
      line.remove_prefix(1);
      continue;
    }
    const std::string_view character = gbk_character(line);
    if (character.empty()) return false;
    out += character;
    line.remove_prefix(2);
  }
  return true;
}

}  // namespace

TextFormat detect_text_format(Bytes head) {
  const std::string_view text = as_text(head);
  if (text.starts_with("\xef\xbb\xbf")) return {Encoding::bytes, 3};
  if (text.starts_with("\xff\xfe")) return {Encoding::utf16_little, 2};
  if (text.starts_with("\xfe\xff")) return {Encoding::utf16_big, 2};
  for (const Encoding encoding : {Encoding::utf16_little, Encoding::utf16_big}) {
    if (reads_as_utf16(clamp(head, 0, kSampleBytes), encoding)) return {encoding, 0};
  }
  return {};
}

bool looks_like_text(Bytes head) {
  const std::string sample = decode_text(clamp(head, 0, kSampleBytes));
  // A log that was truncated under its writer starts with zeros, and one that lost power ends with them.
  const std::size_t first = sample.find_first_not_of('\0');
  if (first == std::string::npos) return sample.empty();
  const std::string_view text = std::string_view(sample).substr(first, sample.find_last_not_of('\0') + 1 - first);
  const auto controls = static_cast<std::size_t>(
      std::ranges::count_if(text, [](char c) { return is_binary_control(static_cast<unsigned char>(c)); }));
  return controls * 50 <= text.size() && (text.size() == sample.size() || contains(text, "\n"));
}

std::string decode_text(Bytes bytes) {
  const TextFormat format = detect_text_format(bytes);
  std::string_view rest = as_text(bytes.subspan(format.mark_size));
  std::string converted;
  if (format.encoding != Encoding::bytes) {
    append_utf16(as_bytes(rest), format.encoding, converted);
    rest = converted;
  }
  std::string text;
  text.reserve(rest.size());
  while (!rest.empty()) {
    const auto length = static_cast<std::size_t>(
        std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }) - rest.begin());
    append_line_as_utf8(rest.substr(0, length), text);
    rest.remove_prefix(length);
    if (rest.empty()) break;
    text += '\n';
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
  }
  return text;
}

void append_code_point(char32_t c, std::string& out) {
  if (c < 0x80) {
    out += static_cast<char>(c);
    return;
  }
  const int continuations = c < 0x800 ? 1 : (c < 0x10000 ? 2 : 3);
  out += static_cast<char>(0xff80U >> continuations | c >> 6 * continuations);
  for (int shift = 6 * (continuations - 1); shift >= 0; shift -= 6)
    out += static_cast<char>(0x80 | (c >> shift & 0x3f));
}

std::size_t append_utf16(Bytes bytes, Encoding encoding, std::string& out) {
  const auto is_surrogate = [](char32_t unit, char32_t half) { return (unit & 0xfc00) == half; };
  std::size_t offset = 0;
  for (; offset + 2 <= bytes.size(); offset += 2) {
    char32_t c = utf16_unit(bytes, offset, encoding);
    if (is_surrogate(c, 0xd800)) {
      if (offset + 4 > bytes.size()) break;
      const char32_t low = utf16_unit(bytes, offset + 2, encoding);
      const bool paired = is_surrogate(low, 0xdc00);
      c = paired ? 0x10000 + ((c & 0x3ff) << 10 | (low & 0x3ff)) : kReplacementCharacter;
      offset += paired ? 2 : 0;
    } else if (is_surrogate(c, 0xdc00)) {
      c = kReplacementCharacter;
    }
    append_code_point(c, out);
  }
  return offset;
}

void append_line_as_utf8(std::string_view line, std::string& out) {
  const Utf8Fit fit = fit_as_utf8(line);
  const std::size_t start = out.size();
  if (fit.misfits > fit.wide && append_gbk(line, out)) return;
  out.resize(start);
  out += line;
}

}  // namespace coretriage::io
