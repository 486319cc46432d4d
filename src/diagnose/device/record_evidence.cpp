#include "diagnose/device/record_evidence.h"

#include <fmt/core.h>

#include <vector>

#include "diagnose/device/cores.h"
#include "diagnose/device/evidence.h"
#include "model/text.h"

namespace coretriage::diagnose {
namespace {

/// " at x", or nothing if `part` is unknown.
std::string clause(std::string_view lead, const std::string& part) {
  return part.empty() ? "" : fmt::format("{}{}", lead, part);
}

std::string access_evidence(const SanitizerAccess& access, bool name_device) {
  const std::string actor = access.pipe.empty() ? clause("thread ", access.thread) : access.pipe;
  return access.operation + clause(" by ", actor) + clause(" in block ", access.blocks) +
         (name_device && access.device ? fmt::format(" of device {}", *access.device) : "") +
         clause(" at ", source_position(access.frames));
}

std::string accesses_evidence(const SanitizerRecord& record) {
  const bool spans_devices = record.accesses.front().device != record.accesses.back().device;
  std::vector<std::string> parts;
  for (const SanitizerAccess& access : record.accesses) {
    if (parts.size() == kMaxEvidenceLines) {
      parts.push_back(fmt::format("and {} more", record.accesses.size() - kMaxEvidenceLines));
      break;
    }
    parts.push_back(access_evidence(access, spans_devices));
  }
  return join(parts, "; ");
}

}  // namespace

std::string record_evidence(const SanitizerRecord& record) {
  std::string text = record.kind;
  if (record.bytes) text += " of " + counted(*record.bytes, "byte");
  text += clause(" on ", record.space) + clause(" at ", record.address ? hex(*record.address) : "");
  if (!record.detail.empty()) text += fmt::format(" ({})", record.detail);
  if (record.accesses.empty()) {
    text += clause(", in block ", record.blocks);
    text += clause(record.kind == "memory_leak" ? ", allocated at " : ", at ", source_position(record.frames));
  } else {
    text += ": " + accesses_evidence(record);
  }
  return record.count > 1 ? fmt::format("{} ({} times)", text, record.count) : text;
}

}  // namespace coretriage::diagnose
