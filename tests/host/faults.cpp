#include "host/faults.h"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "model/text.h"
#include "support/crash_program.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

std::string faults_source() { return read_file(source_path("testdata/host/faults/faults.cpp")); }

}  // namespace

std::string build_faults(const std::string& compiler, const std::string& flags) {
  return build_program(faults_source(), {compiler, "-std=c++17 -g -fstack-protector " + flags, "faults"});
}

std::string core_of_fault(const std::string& arguments) { return crash_command("exec ./faults " + arguments); }

std::uint32_t blamed_line(const std::string& name) {
  const std::string source = faults_source();
  const std::size_t mark = source.find("// blame: " + name + "\n");
  if (mark == std::string::npos) return 0;
  return static_cast<std::uint32_t>(std::ranges::count(source.substr(0, mark), '\n')) + 1;
}

void show_debug_files(bool shown) { setenv("CORETRIAGE_DEBUG_PATH", shown ? "/usr/lib/debug" : "", 1); }

std::string explanation_of(const Crash& crash) {
  std::string text;
  for (const Finding& finding : crash.findings) text += finding.title + "\n" + join(finding.evidence, "\n") + "\n";
  return text + join(crash.warnings, "\n");
}

std::vector<std::string> user_functions(const Crash& crash) {
  std::vector<std::string> names;
  for (const Frame& frame : crash.focus_frames()) {
    if (frame.user()) names.push_back(frame.function);
  }
  return names;
}

Module module_named(const Crash& crash, const std::string& name) {
  const auto found =
      std::ranges::find_if(crash.modules, [&](const Module& module) { return base_name(module.path) == name; });
  if (found == crash.modules.end()) throw std::runtime_error("no module " + name);
  return *found;
}

}  // namespace coretriage::test
