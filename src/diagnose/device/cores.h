#pragma once

// Questions about the AI cores of a crash.

#include <string>
#include <vector>

#include "coretriage/model/crash.h"

namespace coretriage::diagnose {

using Cores = std::vector<const Unit*>;

[[nodiscard]] bool is_host_crash(const Crash& crash);
[[nodiscard]] bool has_error_bits(const Crash& crash);
/// Whether the input would show an error bit on any core that had one.
[[nodiscard]] bool error_bits_known(const Crash& crash);
/// The cores that have error bits.
[[nodiscard]] Cores failing_cores(const Crash& crash);
/// The core that the report is about: the focus, unless that only stood by while another failed. May be null.
[[nodiscard]] const Unit* leading_core(const Crash& crash);
[[nodiscard]] bool is_vector_core(const Unit& core);
/// "aiv3", "aic0-3, aiv42-47"
[[nodiscard]] std::string core_names(const Cores& cores);
/// "add.cpp:79": the user's frame, or else the innermost one with a line. Empty if there is none.
[[nodiscard]] std::string source_position(const std::vector<Frame>& frames);

}  // namespace coretriage::diagnose
