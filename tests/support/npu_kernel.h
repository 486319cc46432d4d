#pragma once

// Stand-ins for Ascend kernels: AArch64 code from clang, linked at address 0 and given Ascend's machine number.

#include <cstdint>
#include <string>

namespace coretriage::test {

/// The marker words of the operations in testdata/npu/scale_kernel.cpp.
inline constexpr std::uint32_t kCopyInWord = 0x71000008;
inline constexpr std::uint32_t kCopyOutWord = 0x70800010;
inline constexpr std::uint32_t kMultiplyWord = 0x97000001;
inline constexpr std::uint32_t kWaitWord = 0x40c01080;
/// The lines of KernelScale::CopyIn, Compute and CopyOut on which the first three lie.
inline constexpr std::uint32_t kCopyInLine = 35;
inline constexpr std::uint32_t kMultiplyLine = 42;
inline constexpr std::uint32_t kCopyOutLine = 49;

inline constexpr std::uint32_t kFlags910B = 0x930000;

struct KernelRecipe {
  std::string name = "scale.o";                          ///< Of the result, in the scratch folder.
  std::string source = "testdata/npu/scale_kernel.cpp";  ///< Absolute, or from the project's root.
  std::string flags = "-O2 -g";
  bool link = true;
  std::uint32_t elf_flags = 0;
  bool relative_paths = false;  ///< In the debug information.
};

struct NpuKernel {
  std::string path;
  std::string object;       ///< The bytes of that file.
  std::string image;        ///< Its `.text`, as it is loaded.
  std::string oracle_path;  ///< The same file with AArch64's machine number, for other tools.

  /// Where the first instruction with this word lies in the image.
  [[nodiscard]] std::uint64_t offset_of(std::uint32_t word) const;
};

NpuKernel compile_kernel(const KernelRecipe& recipe = {});

}  // namespace coretriage::test
