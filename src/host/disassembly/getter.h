#pragma once

#include <cstdint>
#include <optional>

#include "coretriage/model/basics.h"
#include "io/address_space.h"

namespace coretriage::host::disassembly {

/// What a function of one pointer returns, worked out on paper, provided that it and its callees only copy words and
/// add constants, as `return text_.c_str();` does at any level of optimisation. `machine` is EM_X86_64 or EM_AARCH64.
[[nodiscard]] std::optional<Address> result_of_getter(const io::AddressSpace& memory, std::uint16_t machine,
                                                      Address function, Address argument);

}  // namespace coretriage::host::disassembly
