#include <nlohmann/json.hpp>

#include "coretriage/explain.h"
#include "coretriage/json.h"

namespace coretriage {

void write_json(const std::vector<Explanation>& explanations, std::ostream& out) {
  auto list = nlohmann::ordered_json::array();
  for (const Explanation& explanation : explanations) {
    list.push_back({{"term", explanation.term},
                    {"kind", explanation.kind},
                    {"meaning", explanation.meaning},
                    {"details", explanation.details},
                    {"causes", explanation.causes},
                    {"next_steps", explanation.next_steps},
                    {"see_also", explanation.see_also}});
  }
  out << nlohmann::ordered_json{{"schema", kJsonSchema}, {"explanations", list}}.dump(2) << '\n';
}

}  // namespace coretriage
