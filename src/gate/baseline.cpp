#include "gate/baseline.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "coretriage/error.h"
#include "gate/signature.h"
#include "model/text.h"

namespace coretriage::gate {
namespace {

/// It covers the recipe too: ids of another recipe would match nothing, and every known crash would seem new.
constexpr std::uint64_t kBaselineVersion = 1;
static_assert(kRecipeVersion == 1, "a new recipe needs a new baseline version");

constexpr std::string_view kVersionPrefix = "# coretriage baseline, version ";
constexpr std::string_view kAdvice =
    "# Known crashes. A comment may follow a signature or stand above it. Delete the line once the bug is fixed.";

void check_version(std::string_view line) {
  const auto version = parse_number(trim(line.substr(kVersionPrefix.size())));
  if (!version || *version == 0) throw Error("the version is not a number");
  if (*version > kBaselineVersion) {
    throw Error(fmt::format("this baseline has version {}, and this coretriage reads up to version {}: upgrade it",
                            *version, kBaselineVersion));
  }
}

std::string_view first_word(std::string_view line) { return line.substr(0, line.find_first_of(" \t#")); }

bool is_title(std::string_view line) {
  return !line.starts_with("<<<<<<<") && !looks_like_signature_id(first_word(line));
}

/// Whether the version comes before the first entry. Only then can the lines above it be a title.
bool opens_with_version(std::string_view text) {
  for (const std::string_view line : split(text, '\n')) {
    if (trim(line).starts_with(kVersionPrefix)) return true;
    if (!is_title(trim(line))) break;
  }
  return false;
}

void check_entry(std::string_view line) {
  if (starts_with_any(line, {"<<<<<<<", "=======", ">>>>>>>", "|||||||"})) {
    throw Error("a git merge conflict is not resolved; keep the lines of both sides and delete the markers");
  }
  if (line.starts_with('{')) throw Error("this is JSON, not a baseline; --update-baseline makes one from a report");
  if (!looks_like_signature_id(first_word(line))) {
    throw Error(fmt::format("a line must start with a signature id of {} hex digits, or with # for a comment",
                            kSignatureIdDigits));
  }
}

/// Takes from the lines before the first entry those that are about the whole file: up to a blank line or our own.
std::vector<std::string> take_opening(std::vector<std::string>& lines) {
  const auto last = std::find_if(lines.rbegin(), lines.rend(), [](const std::string& line) {
    return line.empty() || line.starts_with(kVersionPrefix) || line == kAdvice;
  });
  std::vector<std::string> opening(lines.begin(), last.base());
  lines.erase(lines.begin(), last.base());
  return opening;
}

void drop_final_blanks(std::vector<std::string>& lines) {
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
}

}  // namespace

Baseline Baseline::parse(std::string_view text) {
  Baseline baseline;
  Lines pending;
  const bool has_version = opens_with_version(text);
  bool versioned = false;
  std::size_t number = 0;
  for (const std::string_view untrimmed : split(text, '\n')) {
    ++number;
    const std::string_view line = trim(untrimmed);
    try {
      if (line.starts_with(kVersionPrefix)) {
        check_version(line);
        // Files that were joined bring it twice.
        if (versioned || baseline.size() > 0) continue;
        versioned = true;
      }
      const bool above_version = has_version && !versioned;
      if (line.empty() || line.starts_with('#') || (above_version && is_title(line))) {
        pending.emplace_back(line);
        continue;
      }
      check_entry(line);
    } catch (const Error& error) {
      throw Error(fmt::format("line {}: {}", number, error.what()));
    }
    if (baseline.size() == 0) baseline.opening_ = take_opening(pending);
    baseline.add_line(line, std::exchange(pending, {}));
  }
  (baseline.size() == 0 ? baseline.opening_ : baseline.closing_) = std::move(pending);
  drop_final_blanks(baseline.opening_);
  drop_final_blanks(baseline.closing_);
  if (!versioned) {
    baseline.opening_.insert(baseline.opening_.begin(),
                             {fmt::format("{}{}", kVersionPrefix, kBaselineVersion), std::string(kAdvice)});
  }
  return baseline;
}

bool Baseline::add(const Signature& signature) {
  // A stored report could bring any text.
  if (!looks_like_signature_id(signature.id)) throw Error("a report has a malformed signature id");
  return entries_.try_emplace(to_lower(signature.id), Entry{.rest = printable(signature.text)}).second;
}

std::string Baseline::text() const {
  std::string text = join(opening_, "\n") + "\n";
  bool first = true;
  for (const auto& [id, entry] : entries_) {
    auto comment = entry.above.begin();
    if (std::exchange(first, false)) {
      text += '\n';
      comment = std::ranges::find_if_not(entry.above, &std::string::empty);
    }
    for (; comment != entry.above.end(); ++comment) text += *comment + '\n';
    text += entry.rest.empty() ? id + '\n' : fmt::format("{}  {}\n", id, entry.rest);
  }
  for (const std::string& line : closing_) text += line + '\n';
  return text;
}

void Baseline::add_line(std::string_view line, Lines above) {
  const std::string_view id = first_word(line);
  const std::string rest(trim(line.substr(id.size())));
  Entry& entry = entries_.try_emplace(to_lower(id), Entry{.rest = rest}).first->second;
  std::ranges::move(above, std::back_inserter(entry.above));
  // Two branches added the signature, and a merge kept both lines.
  std::string comment = rest.substr(std::min(rest.find('#'), rest.size()));
  // On a line of its own, a comment with those words would be read as the version.
  if (rest != entry.rest && !comment.empty() && !comment.starts_with(kVersionPrefix)) {
    entry.above.push_back(std::move(comment));
  }
}

}  // namespace coretriage::gate
