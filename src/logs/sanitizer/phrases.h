#pragma once

// mssanitizer writes sentences rather than keys, so its fields are found by the words around them.

#include <string_view>

namespace coretriage::logs {

/// What follows the first `mark`. Empty if there is none.
constexpr std::string_view phrase_after(std::string_view text, std::string_view mark) {
  const auto at = text.find(mark);
  return at == std::string_view::npos ? std::string_view{} : text.substr(at + mark.size());
}

/// What comes before the first `mark`. All of the text if there is none.
constexpr std::string_view phrase_before(std::string_view text, std::string_view mark) {
  return text.substr(0, text.find(mark));
}

/// Empty unless both marks are there, so never a phrase that was cut short.
constexpr std::string_view phrase_between(std::string_view text, std::string_view open, std::string_view close) {
  const std::string_view rest = phrase_after(text, open);
  const auto end = rest.find(close);
  return end == std::string_view::npos ? std::string_view{} : rest.substr(0, end);
}

constexpr std::string_view word_after(std::string_view text, std::string_view mark) {
  const std::string_view rest = phrase_after(text, mark);
  return rest.substr(0, rest.find_first_of(" :"));
}

}  // namespace coretriage::logs
