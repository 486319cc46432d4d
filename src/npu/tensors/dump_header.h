#pragma once

// The protobuf message at the start of an exception dump.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "coretriage/model/tensor.h"
#include "io/bytes.h"

namespace coretriage::npu {

/// Its texts are borrowed from the bytes that were parsed.
struct DumpHeader {
  std::string_view version;
  std::uint64_t microseconds = 0;  ///< Since the epoch.
  std::string_view op_name;
  std::string_view log_lines;   ///< The `dfx_message`: a copy of some lines of the plog.
  std::vector<Tensor> tensors;  ///< In the order of their bytes in the file.
  std::string problem;          ///< Why parsing stopped early. The other fields hold what came before.
};

[[nodiscard]] DumpHeader parse_dump_header(io::Bytes bytes);

}  // namespace coretriage::npu
