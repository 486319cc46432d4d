#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "explain/catalog.h"
#include "model/text.h"
#include "npu/table.h"

namespace coretriage::explaining {
namespace {

enum CodeColumn : std::size_t { kCode, kCodeKind, kSymbol, kCategory, kCodeMeaning, kUsualCauses, kMapsTo, kBasis };

using TextPair = std::pair<std::string_view, std::string_view>;

constexpr auto kKindNames =
    std::to_array<TextPair>({{"acl", "ACL error code"}, {"retcode", "task code"}, {"ecode", "error report code"}});

constexpr auto kStepOfCategory = std::to_array<TextPair>({
    {"usage", "Check the arguments of the call that returned it, and the order of the calls before it."},
    {"resource", "See what holds the device with `npu-smi info`, and check that driver and CANN support this call."},
    {"device-fault",
     "The call that returned it only noticed: tasks run asynchronously. Run `coretriage ~/ascend/log` to find the task "
     "that failed, and why."},
    {"timeout", "Triage the logs of all ranks together: the task that waited is seldom the one at fault."},
    {"hardware",
     "Check the device with `npu-smi info -t health`, export its logs with `msnpureport`, and try another."},
    {"overflow", "Dump the operator's inputs, and look for values near the limit of their type."},
});
constexpr std::string_view kFindFirstError =
    "Run `coretriage ~/ascend/log` to find the first error; the later ones follow from it.";

/// Codes, separated by spaces, and the findings that they point to.
constexpr auto kFindingsOfCodes = std::to_array<TextPair>({
    {"107002 EE1001", "no-current-context"},
    {"207001 207018 EL0004", "device-out-of-memory"},
    {"507010", "device-heartbeat-lost"},
    {"507013 EI0012", "sdma-copy-error"},
    {"507014 507034", "kernel-deadlock"},
    {"507015 507035 507049 EZ9999", "gm-out-of-bounds ub-out-of-bounds misaligned-access kernel-assertion"},
    {"507016 507036 507050", "kernel-assertion index-out-of-range"},
    {"507017 507018 E39999", "aicpu-exception"},
    {"507042 507043 507044 507045", "gm-out-of-bounds"},
    {"507048 EI0002", "collective-timeout"},
    {"507053 507054 507055 EZ2001", "hardware-memory-fault"},
});

std::string_view look_up(std::span<const TextPair> table, std::string_view key, std::string_view otherwise) {
  const auto row = std::ranges::find_if(table, [key](const TextPair& candidate) {
    const std::vector<std::string_view> keys = split(candidate.first, ' ');
    return std::ranges::find(keys, key) != keys.end();
  });
  return row == table.end() ? otherwise : row->second;
}

Entry code_entry(const npu::TableRow& row) {
  Explanation code{std::string(row.text(kCode)), std::string(look_up(kKindNames, row.text(kCodeKind), "code")),
                   std::string(row.text(kCodeMeaning))};
  const std::vector<std::string> symbols = listed(row.text(kSymbol), ' ');
  if (!symbols.empty()) code.details.push_back("CANN calls it " + join(symbols, " "));
  if (row.text(kBasis) == "symbol") code.details.emplace_back("Nothing is known of it beyond that name");
  code.causes = listed(row.text(kUsualCauses), '\n');
  code.next_steps = {std::string(look_up(kStepOfCategory, row.text(kCategory), kFindFirstError))};
  code.see_also = listed(look_up(kFindingsOfCodes, code.term, ""), ' ');
  for (const std::string& acl_code : listed(row.text(kMapsTo), ' ')) {
    code.details.push_back("The program usually sees it as ACL code " + acl_code);
    code.see_also.push_back(acl_code);
  }
  return {std::move(code), symbols};
}

/// The table says "See 507014" where two codes have the same causes.
void resolve_references(Section& section) {
  for (Entry& entry : section) {
    Explanation& code = entry.explanation;
    if (code.causes.empty() || !code.causes.front().starts_with("See ")) continue;
    const auto other = std::ranges::find(
        section, code.causes.front().substr(4),
        [](const Entry& candidate) -> auto& { return candidate.explanation.term; });
    if (other != section.end()) code.causes = other->explanation.causes;
  }
}

}  // namespace

Section code_entries() {
  constexpr std::string_view kTable =
#include "explain/tables/error-codes.tsv.inc"
      ;
  Section section = npu::read_table(kTable, code_entry);
  resolve_references(section);
  return section;
}

}  // namespace coretriage::explaining
