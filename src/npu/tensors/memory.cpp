#include "coretriage/memory.h"

#include "io/bytes.h"
#include "npu/tensors/dtype.h"
#include "npu/tensors/format_values.h"

namespace coretriage {

std::size_t element_bytes(std::string_view type) { return npu::require_dtype(type).width; }

void interpret_memory(MemoryRead& read, std::string_view type) {
  read.values = npu::format_values(io::from_hex(read.hex), type);
  read.as = type;
}

}  // namespace coretriage
