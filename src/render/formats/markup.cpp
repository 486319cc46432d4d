#include "render/formats/markup.h"

#include <algorithm>
#include <array>
#include <utility>

#include "model/text.h"

namespace coretriage::rendering {

std::string escape_markup(std::string_view text) {
  // The last two are well-formed UTF-8, but XML forbids them even as references.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kEscapes{{{"&", "&amp;"},
                                                                                   {"<", "&lt;"},
                                                                                   {">", "&gt;"},
                                                                                   {"\"", "&quot;"},
                                                                                   {"'", "&#39;"},
                                                                                   {"\xef\xbf\xbe", "\\ufffe"},
                                                                                   {"\xef\xbf\xbf", "\\uffff"}}};
  std::string escaped;
  escaped.reserve(text.size());
  while (!text.empty()) {
    const auto* escape =
        std::ranges::find_if(kEscapes, [&](const auto& entry) { return text.starts_with(entry.first); });
    const bool plain = escape == kEscapes.end();
    escaped += plain ? text.substr(0, 1) : escape->second;
    text.remove_prefix(plain ? 1 : escape->first.size());
  }
  return escaped;
}

std::string markup_line(std::string_view text) { return escape_markup(printable(text)); }

}  // namespace coretriage::rendering
