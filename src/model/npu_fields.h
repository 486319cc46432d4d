#pragma once

#include "coretriage/model/npu_facts.h"
#include "model/detail_fields.h"
#include "model/fields.h"

namespace coretriage {

void describe(Is<ErrorBit> auto& bit, auto& field) {
  field.always("name", bit.name);
  field("index", bit.index);
  field("unit", bit.unit);
  field("meaning", bit.meaning);
  field("cause", bit.cause);
  field("deciding", bit.deciding);
}

void describe(Is<CoreFacts> auto& core, auto& field) {
  field("error_bits", core.error_bits);
  field("error_info", core.error_info);
}

void describe(Is<NpuFacts> auto& npu, auto& field) { field.hex("load_address", npu.load_address); }

}  // namespace coretriage
