#pragma once

#include "coretriage/model/detail.h"
#include "model/fields.h"

namespace coretriage {

void describe(Is<RegisterField> auto& bits, auto& field) {
  field.always("name", bits.name);
  field.hex("value", bits.value);
  field("meaning", bits.meaning);
}

void describe(Is<Register> auto& reg, auto& field) {
  field.always("name", reg.name);
  field("value", reg.value);
  field("fields", reg.fields);
}

void describe(Is<Instruction> auto& instruction, auto& field) {
  field.hex("address", instruction.address);
  field("bytes", instruction.bytes);
  field("text", instruction.text);
  field("current", instruction.current);
}

void describe(Is<MemoryRead> auto& read, auto& field) {
  field.always("space", read.space);
  field.hex("address", read.address);
  field("hex", read.hex);
  field("refusal", read.refusal);
  field("as", read.as);
  field("values", read.values);
}

}  // namespace coretriage
