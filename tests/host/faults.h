#pragma once

// The program testdata/host/faults/faults.cpp, and questions about reports.

#include <string>
#include <vector>

#include "coretriage/model/crash.h"

namespace coretriage::test {

/// Returns the path of the executable, which is `faults` in the scratch folder.
std::string build_faults(const std::string& compiler, const std::string& flags);
/// The core of `faults ARGUMENTS`.
std::string core_of_fault(const std::string& arguments);
/// The line with the comment "blame: NAME". 0 if there is none.
std::uint32_t blamed_line(const std::string& name);

/// Whether later runs of coretriage see the machine's debug files, and with them libc's.
void show_debug_files(bool shown);
/// The title and the evidence of every finding, and the warnings.
std::string explanation_of(const Crash& crash);
std::vector<std::string> user_functions(const Crash& crash);
/// Throws if the crash has no module of that base name.
Module module_named(const Crash& crash, const std::string& name);

}  // namespace coretriage::test
