#pragma once

#include "coretriage/model/sanitizer_facts.h"
#include "model/fields.h"
#include "model/frame_fields.h"

namespace coretriage {

void describe(Is<SanitizerRecord> auto& record, auto& field) {
  field.always("kind", record.kind);
  field.always("severity", record.severity);
  field.always("count", record.count);
  field("space", record.space);
  field.hex("address", record.address);
  field("bytes", record.bytes);
  field.always("frames", record.frames);
}

void describe(Is<SanitizerFacts> auto& sanitizer, auto& field) { field("incomplete", sanitizer.incomplete); }

}  // namespace coretriage
