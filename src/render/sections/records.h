#pragma once

// The records of a sanitizer log.

#include <string>

#include "coretriage/model/crash.h"
#include "render/document.h"

namespace coretriage::rendering {

/// "224 bytes at 0x12c0 on GM, block aiv(0), device 0, serialNo 10"
[[nodiscard]] std::string record_facts(const SanitizerRecord& record);
/// "PIPE_MTE3 write at add.cpp:40, block aiv(0)"
[[nodiscard]] std::string access_facts(const SanitizerAccess& access);
/// The user's line, or the innermost one. Empty if the record has no position.
[[nodiscard]] std::string record_place(const SanitizerRecord& record);
[[nodiscard]] Span severity_span(const SanitizerRecord& record);
/// A row for each record in the order of repair, then the first record's accesses and stack, or every record's.
void add_records(Article& article, const Crash& crash, Extent extent);

}  // namespace coretriage::rendering
