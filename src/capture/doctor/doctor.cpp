#include "coretriage/doctor.h"

#include <algorithm>
#include <iterator>

#include "capture/doctor/checks.h"

namespace coretriage {

std::vector<Check> examine_setup(const DoctorOptions& options) {
  std::vector<Check> checks = capture::check_host_cores(options.root);
  std::ranges::move(capture::check_npu_cores(options.root), std::back_inserter(checks));
  io::Files files;
  symbols::Symbolizer symbolizer(files, options.search);
  for (const std::string& binary : options.binaries) {
    std::ranges::move(capture::check_debug_info(binary, symbolizer), std::back_inserter(checks));
  }
  return checks;
}

}  // namespace coretriage
