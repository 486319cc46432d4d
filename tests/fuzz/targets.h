#pragma once

// What the fuzzer calls, and what the tests replay. Each target takes any bytes. It throws only for a broken promise.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coretriage/model/report.h"

namespace coretriage::test {

struct FuzzTarget {
  std::string_view name;
  void (*run)(std::string_view bytes);
  /// Well-formed inputs. The programs that they refer to are built in `folder`, which must stay while they are used.
  std::vector<std::string> (*seeds)(const std::string& folder);
};

std::span<const FuzzTarget> fuzz_targets();
/// Throws if there is none of that name.
const FuzzTarget& fuzz_target(std::string_view name);

/// Whether libdw gets to see the DWARF inside an input. Off by default: libdw can crash on it, which the program
/// survives only because it reads in worker processes.
void trust_fuzzed_dwarf();

/// The whole pipeline on a file with these bytes, in this process.
Report report_of_bytes(std::string_view bytes);

/// Stands between two files in one input: a dump and its kernel `.json`, or a bundle's manifest and its log.
inline constexpr std::string_view kNextFile = "<next file>";

}  // namespace coretriage::test
