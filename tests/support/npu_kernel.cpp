#include "support/npu_kernel.h"

#include <cstring>
#include <stdexcept>

#include "support/command.h"
#include "support/paths.h"

namespace coretriage::test {

std::uint64_t NpuKernel::offset_of(std::uint32_t word) const {
  for (std::size_t offset = 0; offset + sizeof word <= image.size(); offset += sizeof word) {
    if (std::memcmp(image.data() + offset, &word, sizeof word) == 0) return offset;
  }
  throw std::runtime_error("the kernel has no such instruction");
}

NpuKernel compile_kernel(const KernelRecipe& recipe) {
  NpuKernel kernel;
  kernel.oracle_path = scratch_path("kernel-build/" + recipe.name + ".aarch64");
  const std::string result = shell_quoted(kernel.oracle_path);
  std::string script = "set -e; mkdir -p \"$(dirname " + result + ")\"; cd " + shell_quoted(source_path("")) +
                       "; clang --target=aarch64-none-elf -w -c -fno-exceptions -fno-asynchronous-unwind-tables" +
                       " -fno-unroll-loops -Itestdata/npu/tikcpp/tikcfw " + recipe.flags +
                       (recipe.relative_paths ? " -fdebug-compilation-dir=. " : " ") + shell_quoted(recipe.source) +
                       " -o " + result;
  if (recipe.link) {
    script += "; ld.lld -N -e 0 -Ttext=0 " + result + " -o " + result + ".tmp; mv " + result + ".tmp " + result;
  }
  must(script + "; llvm-objcopy -O binary -j .text " + result + " " + result + ".image");

  kernel.image = read_file(kernel.oracle_path + ".image");
  kernel.object = read_file(kernel.oracle_path);
  kernel.object.replace(18, 2, "\x29\x10");
  std::memcpy(kernel.object.data() + 48, &recipe.elf_flags, sizeof recipe.elf_flags);
  kernel.path = write_file(scratch_path(recipe.name), kernel.object);
  return kernel;
}

}  // namespace coretriage::test
