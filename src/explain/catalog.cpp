#include "explain/catalog.h"

#include <fmt/core.h>

#include "diagnose/diagnose.h"
#include "logs/sanitizer/record_kinds.h"
#include "model/text.h"
#include "npu/table.h"

namespace coretriage::explaining {

std::vector<std::string> listed(std::string_view cell, char separator) {
  std::vector<std::string> items;
  for (const std::string_view item : split(cell, separator)) {
    if (!is_any_of(trim(item), {"", "-"})) items.emplace_back(trim(item));
  }
  return items;
}

Section finding_entries() {
  Section section;
  for (const diagnose::Rule* rule : diagnose::all_rules()) {
    section.push_back({{.term = std::string(rule->id),
                        .kind = "finding",
                        .meaning = std::string(rule->title),
                        .causes = {std::string(rule->meaning)},
                        .next_steps = {std::string(rule->fix)}},
                       {}});
  }
  return section;
}

Section record_kind_entries() {
  Section section;
  for (const logs::RecordKind& kind : logs::kRecordKinds) {
    Explanation explanation{
        .term = std::string(kind.id), .kind = "sanitizer record", .meaning = std::string(kind.meaning)};
    explanation.details = {fmt::format("Reported by {}; severity {}", kind.tool, kind.severity)};
    explanation.see_also = listed(kind.findings, ' ');
    if (explanation.see_also.empty())
      explanation.next_steps = {"This is no fault by itself. Check that it is intended."};
    section.push_back({std::move(explanation), {}});
  }
  return section;
}

Section term_entries() {
  enum Column : std::size_t { kTerm, kKind, kMeaning, kCauses, kNextStep, kSeeAlso };
  constexpr std::string_view kTable =
#include "explain/tables/terms.tsv.inc"
      ;
  return npu::read_table(kTable, [](const npu::TableRow& row) {
    Entry entry{{std::string(row.text(kTerm)), std::string(row.text(kKind)), std::string(row.text(kMeaning))}, {}};
    entry.explanation.causes = {std::string(row.text(kCauses))};
    entry.explanation.next_steps = {std::string(row.text(kNextStep))};
    entry.explanation.see_also = listed(row.text(kSeeAlso), ' ');
    if (entry.explanation.kind == "signal") entry.other_names = {entry.explanation.term.substr(3)};
    return entry;
  });
}

}  // namespace coretriage::explaining
