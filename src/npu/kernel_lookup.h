#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coretriage/model/crash.h"
#include "coretriage/model/report.h"
#include "symbols/symbolizer.h"

namespace coretriage::npu {

/// For a crash from a log: finds `crash.kernel` among the binaries that were given, and gives frames to every core that
/// has a `pc` and either a `pc_start` or the crash's `npu.load_address`. Also sets `adjusted_pc`, notes,
/// `instructions`, `modules` and `warnings`. Changes nothing if no given binary holds the kernel, and never throws.
void locate_cores(Crash& crash, symbols::Symbolizer& symbolizer);

/// As the kernel to symbolize in, this asks for the host code of a file that has both kinds.
inline constexpr std::string_view kHostCode = "host";

/// The frames at addresses inside a kernel image of the file at `path`. `kernel` chooses among several images, and may
/// be empty. Nothing if the file has no kernel, or is a host file whose own code is meant.
[[nodiscard]] std::optional<std::vector<Location>> symbolize(const std::string& path,
                                                             const std::vector<Address>& addresses,
                                                             const std::string& kernel,
                                                             symbols::Symbolizer& symbolizer);

}  // namespace coretriage::npu
