#include "coretriage/explain.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <utility>

#include "diagnose/diagnose.h"
#include "explain/catalog.h"
#include "model/text.h"

namespace coretriage {
namespace {

using explaining::Entry;

constexpr std::size_t kMaxSuggestions = 5;
/// A word with more bits than this is an address or another code, rather than a core's errors.
constexpr int kMaxBitsInMask = 4;

const explaining::Section& catalog() {
  static const auto kCatalog = [] {
    explaining::Section all;
    for (const auto section : {explaining::finding_entries, explaining::term_entries, explaining::code_entries,
                               explaining::record_kind_entries, explaining::error_bit_entries}) {
      std::ranges::move(section(), std::back_inserter(all));
    }
    return all;
  }();
  return kCatalog;
}

/// One spelling for what people type or paste: "(EZ9999):", "Illegal Write", "0X0031".
std::string lookup_key(std::string_view term) {
  constexpr std::string_view kPunctuation = " \t[]():,.'\"`";
  term.remove_prefix(std::min(term.size(), term.find_first_not_of(kPunctuation)));
  std::string key = to_lower(term.substr(0, term.find_last_not_of(kPunctuation) + 1));
  std::ranges::replace_if(
      key, [](char c) { return c == '_' || c == ' '; }, '-');
  const auto number = key.starts_with("0x") ? parse_hex(key) : std::nullopt;
  return number ? hex(*number) : key;
}

/// How many characters must be added, dropped or replaced to turn one text into the other.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (c == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

/// A bit or a record has no causes and steps of its own: they are those of the finding that it leads to.
Explanation with_advice(Explanation explanation) {
  if (!explanation.causes.empty() || explanation.see_also.empty()) return explanation;
  for (const diagnose::Rule* rule : diagnose::all_rules()) {
    if (rule->id != explanation.see_also.front()) continue;
    explanation.causes = {std::string(rule->meaning)};
    explanation.next_steps = {std::string(rule->fix)};
  }
  return explanation;
}

void add_meanings(const std::string& key, std::vector<Explanation>& found) {
  const auto is_key = [&](const std::string& name) { return lookup_key(name) == key; };
  for (const Entry& entry : catalog()) {
    if (is_key(entry.explanation.term) || std::ranges::any_of(entry.other_names, is_key)) {
      found.push_back(with_advice(entry.explanation));
    }
  }
}

}  // namespace

std::vector<Explanation> explain(std::string_view term) {
  const std::string key = lookup_key(term);
  std::vector<Explanation> found;
  add_meanings(key, found);
  std::stable_partition(found.begin(), found.end(),
                        [term](const Explanation& meaning) { return meaning.term == term; });
  std::uint64_t mask = key.starts_with("0x") ? parse_hex(key).value_or(0) : 0;
  if (std::popcount(mask) > (found.empty() ? kMaxBitsInMask : 1)) return found;
  for (; mask != 0; mask &= mask - 1) {
    add_meanings(lookup_key(fmt::format("{}:{}", explaining::kChipOfMasks, std::countr_zero(mask))), found);
  }
  return found;
}

std::vector<std::string> similar_terms(std::string_view term) {
  const std::string key = lookup_key(term);
  const std::size_t allowed = std::max<std::size_t>(key.size() < 6 ? 1 : 2, key.size() / 4);
  std::vector<std::pair<std::size_t, std::string>> near;
  for (const Entry& entry : catalog()) {
    const std::string name = lookup_key(entry.explanation.term);
    if (key.size() < 3 || key.size() > 2 * name.size()) continue;
    const std::size_t distance = edit_distance(key, name);
    if (distance <= allowed || contains(name, key))
      near.emplace_back(std::min(distance, allowed + 1), entry.explanation.term);
  }
  std::ranges::stable_sort(near, {}, [](const auto& candidate) { return candidate.first; });
  std::vector<std::string> terms;
  for (const auto& [distance, name] : near) {
    if (terms.size() < kMaxSuggestions && std::ranges::count(terms, name) == 0) terms.push_back(name);
  }
  return terms;
}

std::vector<std::string> known_finding_ids() {
  std::vector<std::string> ids;
  for (const diagnose::Rule* rule : diagnose::all_rules()) ids.emplace_back(rule->id);
  return ids;
}

}  // namespace coretriage
