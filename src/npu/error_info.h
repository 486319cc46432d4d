#pragma once

#include <cstdint>
#include <vector>

#include "coretriage/model/npu_facts.h"
#include "npu/chip.h"

namespace coretriage::npu {

struct InfoField {
  std::uint64_t register_address = 0;
  RegisterField field;
  bool part_of_pc = false;
};

/// The fields of the error-information registers that hold for these bits. The rest of those registers is junk.
[[nodiscard]] std::vector<InfoField> decode_error_info(const Chip& chip, const RegisterValues& registers,
                                                       const std::vector<ErrorBit>& bits);

}  // namespace coretriage::npu
