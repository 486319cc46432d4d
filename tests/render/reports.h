#pragma once

// Reports written by hand, so that the renderers are tested apart from the readers and the rules.

#include <cstdint>
#include <string>
#include <vector>

#include "coretriage/render.h"

namespace coretriage::test {

Frame frame_at(std::string function, std::string file, std::uint32_t line, Origin origin = Origin::user,
               std::string module = "/work/app");

/// A null pointer passed to strlen through printf, at app.cpp:12.
Crash host_crash();
/// 48 vector cores, of which 42 to 47 fail at add_kernel.cpp:79 under three frames of CANN's.
Crash npu_crash();
/// A sanitizer log with one record of each of `kinds`.
Crash sanitizer_crash(const std::string& source, const std::vector<std::string>& kinds);

/// With groups and inputs, as the pipeline would give it.
Report report_of(std::vector<Crash> crashes);
/// Every field of the model is set, every list has entries, and every string is `text`.
Report report_with_every_field(const std::string& text);

std::string rendered(const Report& report, const RenderOptions& options = {});
std::string rendered(const Crash& crash, const RenderOptions& options = {});

}  // namespace coretriage::test
