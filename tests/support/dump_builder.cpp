#include "support/dump_builder.h"

#include "io/files.h"
#include "npu/tensors/exception_dump.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string number_field(std::uint64_t field, std::uint64_t value) {
  return value == 0 ? "" : varint(field << 3) + varint(value);
}

std::string bytes_field(std::uint64_t field, const std::string& bytes) {
  return varint(field << 3 | 2) + varint(bytes.size()) + bytes;
}

std::string tensor_message(const DumpTensor& tensor, std::uint64_t size_field, std::uint64_t slot_field) {
  std::string dimensions;
  for (const std::uint64_t dimension : tensor.shape) dimensions += varint(dimension);
  return number_field(1, tensor.type) + number_field(2, tensor.type == kUntyped ? 0 : tensor.format) +
         bytes_field(3, bytes_field(1, dimensions)) + number_field(size_field, tensor.bytes.size()) +
         number_field(slot_field, tensor.slot);
}

}  // namespace

std::string DumpFile::bytes() const {
  std::string header = versioned ? bytes_field(1, "2.0") + number_field(2, 1'700'000'000'123'456) : "";
  for (const DumpTensor& tensor : outputs) header += bytes_field(3, tensor_message(tensor, 6, 12));
  for (const DumpTensor& tensor : inputs) header += bytes_field(4, tensor_message(tensor, 5, 10));
  if (!tiling.empty()) header += bytes_field(4, number_field(5, tiling.size()) + number_field(11, 7));
  header += bytes_field(9, log_lines);

  std::string file = packed<std::uint64_t>({header.size()}) + header;
  for (const DumpTensor& tensor : inputs) file += tensor.bytes;
  file += tiling;
  for (const DumpTensor& tensor : outputs) file += tensor.bytes;
  return file;
}

std::string DumpFile::write(const std::string& name) const { return write_file(scratch_path(name), bytes()); }

Crash read_dump(const std::string& path, const TensorOptions& options) {
  io::Files files;
  return npu::read_exception_dump({path, path, files.map(path)}, files, options);
}

}  // namespace coretriage::test
