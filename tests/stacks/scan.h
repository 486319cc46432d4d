#pragma once

#include <string>
#include <vector>

#include "coretriage/model/crash.h"

namespace coretriage::test {

/// Runs the scanners for backtraces and stackcore files over a text, in this process.
std::vector<Crash> scan_stacks(const std::string& text, const std::string& name = "paste.txt",
                               const std::vector<std::string>& binaries = {});
/// The same, where exactly one crash must be found.
Crash scan_one_stack(const std::string& text, const std::string& name = "paste.txt",
                     const std::vector<std::string>& binaries = {});
/// "function file:line", or "function module", for each frame of the focus.
std::vector<std::string> places(const Crash& crash);

}  // namespace coretriage::test
