#pragma once

// The tab-separated tables that are compiled in from tables/.

#include <cstdint>
#include <string_view>
#include <vector>

#include "model/text.h"

namespace coretriage::npu {

class TableRow {
 public:
  explicit TableRow(std::string_view line) : cells_(split(line, '\t')) {}
  [[nodiscard]] std::string_view text(std::size_t column) const { return cells_.at(column); }
  [[nodiscard]] std::uint64_t number(std::size_t column) const { return parse_number(text(column)).value(); }
  [[nodiscard]] std::uint32_t number32(std::size_t column) const { return static_cast<std::uint32_t>(number(column)); }

 private:
  std::vector<std::string_view> cells_;
};

/// One `convert(row)` for each line after the header.
template <class Convert>
auto read_table(std::string_view text, Convert convert) {
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  std::vector<decltype(convert(TableRow({})))> rows;
  rows.reserve(lines.size());
  for (std::size_t line = 1; line < lines.size(); ++line) rows.push_back(convert(TableRow(lines[line])));
  return rows;
}

}  // namespace coretriage::npu
