#pragma once

// What a report says, apart from how it looks. The sections build these values from the model once, and the text,
// Markdown and HTML writers print them. Texts are raw here: making them safe is each writer's job.

#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace coretriage::rendering {

enum class Tone { plain, strong, faint, alarm, caution, good, function, place };

struct Span {
  std::string text;
  Tone tone = Tone::plain;
};

/// Prose, which may be wrapped.
using Line = std::vector<Span>;

struct Row {
  std::vector<Span> cells;  ///< The last one is not aligned, and may run under later columns.
  bool marked = false;
  std::vector<Row> folded;  ///< The rows that this one stands for, where a reader can open it.
};

/// Rows in aligned columns. Without a header it is a listing, set in a fixed-width font.
struct Table {
  std::vector<std::string> header;
  std::vector<Row> rows;
};

using Block = std::variant<Line, Table>;

struct Section {
  enum class Placement {
    beside,     ///< A short label with the content beside it.
    continued,  ///< The same, with no gap after the section before.
    above,      ///< A title on a line of its own.
  };

  Span label;
  Placement placement = Placement::beside;
  std::vector<Block> blocks;

  void say(std::string text, Tone tone = Tone::plain) { blocks.emplace_back(Line{{std::move(text), tone}}); }
  void add(Line line) { blocks.emplace_back(std::move(line)); }
  void add(Table table) {
    if (!table.rows.empty()) blocks.emplace_back(std::move(table));
  }
};

[[nodiscard]] inline Section labelled(std::string label, Tone tone = Tone::strong) {
  return {.label = {std::move(label), tone}};
}
[[nodiscard]] inline Section continued(std::string label) {
  return {.label = {std::move(label), Tone::strong}, .placement = Section::Placement::continued};
}
[[nodiscard]] inline Section titled(std::string title) {
  return {.label = {std::move(title), Tone::strong}, .placement = Section::Placement::above};
}

struct Article {
  Line headline;
  Line subtitle;
  std::vector<Section> sections;

  /// A section with nothing to say is left out.
  void add(Section section) {
    if (!section.blocks.empty()) sections.push_back(std::move(section));
  }
};

/// How much of a crash is told.
enum class Extent {
  brief,   ///< Cause, place and fix: one of many.
  screen,  ///< What fits one screen.
  all,
};

}  // namespace coretriage::rendering
