#pragma once

#include <ostream>
#include <string_view>
#include <vector>

#include "coretriage/model/report.h"

namespace coretriage {

inline constexpr int kJsonSchema = 1;

void write_json(const Report& report, std::ostream& out);
void write_json(const std::vector<Location>& locations, std::ostream& out);

/// Reads what `write_json` wrote, in this release or an earlier one. Throws `Error`.
[[nodiscard]] Report read_json_report(std::string_view json);

}  // namespace coretriage
