#pragma once

// What the NPU tests share.

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "model/text.h"
#include "npu/npu_dump.h"
#include "support/command.h"
#include "support/npu_core_builder.h"
#include "support/paths.h"

namespace coretriage::test {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

/// A core opened in this process, for what the command line does not show or would take too long to.
struct OpenCore {
  explicit OpenCore(const std::string& path, std::vector<std::string> given = {}, std::uint64_t size = UINT64_MAX)
      : symbolizer(files, {}, std::move(given)),
        dump(npu::open_core({path, path, files.map(path).slice(0, size)}, symbolizer, {})),
        crash(dump->crash()) {}

  io::Files files;
  symbols::Symbolizer symbolizer;
  std::unique_ptr<Dump> dump;
  Crash crash;
};

inline std::string write_core(const NpuCoreBuilder& builder, const std::string& name = "scene.core") {
  return builder.write(scratch_path(name));
}

/// aiv0 is a bystander, and aiv1 has failed in the copy of KernelScale::CopyIn.
inline NpuCoreBuilder copy_fault(const NpuKernel& kernel, std::uint64_t load_address = kLoadAddress) {
  const std::uint64_t wait = load_address + kernel.offset_of(kWaitWord);
  NpuCoreBuilder builder;
  builder.kernel(kernel, load_address).core("aiv0", wait).core("aiv1", load_address + kernel.offset_of(kCopyOutWord));
  return builder.fault(kMteBusError, load_address + kernel.offset_of(kCopyInWord));
}

/// "scale_kernel.cpp:35" for each frame.
inline std::vector<std::string> places(const std::vector<Frame>& frames) {
  std::vector<std::string> result;
  result.reserve(frames.size());
  for (const Frame& frame : frames)
    result.push_back(std::string(base_name(frame.file)) + ":" + std::to_string(frame.line));
  return result;
}

inline std::string scale_line(std::uint32_t line) { return "scale_kernel.cpp:" + std::to_string(line); }

}  // namespace coretriage::test
