#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "coretriage/model/crash.h"

namespace coretriage::gate {

/// The signatures that a team knows of, with its comments. One line each, sorted by id, so that git can merge them.
class Baseline {
 public:
  /// Takes UTF-8 with "\n" line ends. Throws an `Error` that names the line.
  [[nodiscard]] static Baseline parse(std::string_view text);

  [[nodiscard]] bool knows(const std::string& id) const { return entries_.contains(id); }
  /// False if it was known already.
  bool add(const Signature& signature);
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] std::string text() const;

 private:
  using Lines = std::vector<std::string>;

  struct Entry {
    Lines above;       ///< Comments and blank lines, which move with the entry.
    std::string rest;  ///< What follows the id: the signature's text, and perhaps a comment.
  };

  void add_line(std::string_view line, Lines above);

  Lines opening_;  ///< Includes the line with the version.
  std::map<std::string, Entry> entries_;
  Lines closing_;
};

}  // namespace coretriage::gate
