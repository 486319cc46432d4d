#include <array>
#include <nlohmann/json.hpp>

#include "coretriage/doctor.h"
#include "coretriage/json.h"

namespace coretriage {

void write_json(const std::vector<Check>& checks, std::ostream& out) {
  using Json = nlohmann::ordered_json;
  constexpr std::array kStatusNames{"ok", "note", "problem", "unreadable"};
  Json list = Json::array();
  for (const Check& check : checks) {
    Json& entry = list.emplace_back(
        Json{{"id", check.id}, {"status", kStatusNames.at(check.status)}, {"message", check.message}});
    if (!check.fix.empty()) entry["fix"] = check.fix;
  }
  out << Json{{"schema", kJsonSchema}, {"checks", list}}.dump(2, ' ', true, Json::error_handler_t::replace) << '\n';
}

}  // namespace coretriage
