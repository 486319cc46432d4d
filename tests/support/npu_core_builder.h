#pragma once

// Writes NPU core files as the CANN runtime lays them out. It shares nothing with the reader.
//
//   const NpuKernel kernel = compile_kernel();
//   const auto copy = kLoadAddress + kernel.offset_of(kCopyInWord);
//   NpuCoreBuilder().kernel(kernel).core("aiv0", copy).core("aiv1", copy + 8).fault(kMteBusError, copy).write(path);

#include <cstdint>
#include <string>
#include <vector>

#include "support/npu_kernel.h"

namespace coretriage::test {

inline constexpr std::uint64_t kLoadAddress = 0x12c041200000;
inline constexpr std::uint64_t kStackBase = 0xff000000000;

/// An error bit of the 910B, and the two registers in which its unit records the faulting address.
struct NpuFault {
  std::uint64_t error_register;
  unsigned bit;
  std::uint64_t low_info;
  std::uint64_t high_info;
  unsigned high_shift;
};
inline constexpr NpuFault kMteBusError{0x700, 23, 0x730, 0x734, 0};
inline constexpr NpuFault kVecUbOverrun{0x704, 30, 0x738, 0x73c, 0};
inline constexpr NpuFault kScalarDivideByZero{0x700, 3, 0x718, 0x718, 23};

enum class NpuRegion : std::uint16_t {
  general = 1,
  input = 2,
  output = 3,
  workspace = 4,
  tiling = 7,
  arguments = 101,
  stack = 102,
  image = 103,
};
enum class NpuBuffer : std::uint32_t { l0a = 1, l0b = 2, l0c = 3, ub = 4, l1 = 5, dcache = 10 };

/// The bytes of an array, as they lie in memory.
template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

class NpuCoreBuilder {
 public:
  /// 5 is the 910B, 15 the 950.
  explicit NpuCoreBuilder(std::uint32_t chip_type = 5, std::uint32_t device = 0);

  /// Names it scale_custom, loads it and embeds it.
  NpuCoreBuilder& kernel(const NpuKernel& kernel, std::uint64_t address = kLoadAddress);
  NpuCoreBuilder& name(std::string kernel_name);
  /// The object that the process registered. Empty: none.
  NpuCoreBuilder& embed(std::string object);
  /// The files that the runtime found on disk by the kernel's name.
  NpuCoreBuilder& embed_files(std::string json, std::string object);
  NpuCoreBuilder& region(NpuRegion kind, std::uint64_t address, std::string bytes,
                         std::vector<std::uint64_t> shape = {});
  /// Zeros that take no room on disk. The runtime leaves them for memory that it could not read.
  NpuCoreBuilder& zeros(NpuRegion kind, std::uint64_t address, std::uint64_t size, bool readable);

  /// Adds a core such as "aiv3". The calls below apply to the latest one.
  NpuCoreBuilder& core(const std::string& core_name, std::uint64_t raw_pc);
  /// `details` goes into the first information register, beside the address.
  NpuCoreBuilder& fault(const NpuFault& fault, std::uint64_t pc, std::uint32_t details = 0);
  /// Appends a record, so that it outranks any earlier one with that address.
  NpuCoreBuilder& record(std::uint64_t address, std::uint64_t value, std::uint8_t width = 4, bool valid = true);
  NpuCoreBuilder& buffer(NpuBuffer space, std::string bytes);
  /// The core's own view of the region that starts at `address`.
  NpuCoreBuilder& cached(std::uint64_t address, std::string bytes);

  /// Returns `path`.
  std::string write(const std::string& path) const;

 private:
  struct Global {
    NpuRegion kind;
    std::uint64_t address;
    std::string bytes;
    std::uint64_t size;
    bool readable;
    std::vector<std::uint64_t> shape;
  };
  struct Local {
    NpuBuffer space;
    std::string bytes;
    std::uint64_t mirrors;
  };
  struct Record {
    std::uint64_t address;
    std::uint64_t value;
    std::uint8_t width;
    bool valid;
  };
  struct Core {
    bool vector;
    unsigned id;
    std::vector<Record> records;
    std::vector<Local> locals;
  };
  class File;

  [[nodiscard]] bool wide() const { return chip_type_ >= 15; }
  void write_globals(File& file) const;
  void write_core(File& file, const Core& core) const;

  std::uint32_t chip_type_;
  std::uint32_t device_;
  std::string name_;
  std::string object_;
  std::string file_json_;
  std::string file_object_;
  std::vector<Global> globals_;
  std::vector<Core> cores_;
};

}  // namespace coretriage::test
