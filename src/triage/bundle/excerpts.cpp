#include "triage/bundle/excerpts.h"

namespace coretriage::pipeline {

void StoredExcerpts::add(const std::string& file, const Excerpt& excerpt) {
  std::uint32_t number = excerpt.first_line;
  for (const std::string& line : excerpt.lines) lines[file].try_emplace(number++, line);
}

std::optional<Excerpt> StoredExcerpts::around(const Frame& frame, std::uint32_t radius) const {
  const auto file = lines.find(frame.file);
  if (file == lines.end() || !file->second.contains(frame.line)) return std::nullopt;
  const auto& known = file->second;
  Excerpt excerpt{.first_line = frame.line};
  while (excerpt.first_line > 1 && frame.line - excerpt.first_line < radius && known.contains(excerpt.first_line - 1)) {
    --excerpt.first_line;
  }
  for (auto line = known.find(excerpt.first_line); line != known.end(); ++line) {
    const bool follows = line->first == excerpt.first_line + excerpt.lines.size();
    if (!follows || line->first > std::uint64_t{frame.line} + radius) break;
    excerpt.lines.push_back(line->second);
  }
  return excerpt;
}

}  // namespace coretriage::pipeline
