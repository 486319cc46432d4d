#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace coretriage::io {

/// Borrowed bytes.
using Bytes = std::span<const std::byte>;

[[nodiscard]] inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
[[nodiscard]] inline Bytes as_bytes(std::string_view text) { return std::as_bytes(std::span(text)); }

/// Two lower-case digits a byte.
[[nodiscard]] std::string to_hex(Bytes bytes);
/// The reverse. A pair that is not hex gives 0.
[[nodiscard]] std::vector<std::byte> from_hex(std::string_view digits);
/// The part of the range that exists: short or empty where the range runs past the end.
[[nodiscard]] Bytes clamp(Bytes bytes, std::uint64_t offset, std::uint64_t size);

/// The one cursor over untrusted little-endian bytes. A read past the end throws an `Error` such as
/// "NT_FILE+0x10: 8 bytes needed, 4 remain", and leaves the cursor in place.
class ByteReader {
 public:
  /// `what` names the bytes in errors, and must outlive the reader.
  ByteReader(Bytes bytes, std::string_view what) : bytes_(bytes), what_(what) {}

  template <class T>
  requires std::is_trivially_copyable_v<T> T read() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }
  std::uint8_t u8() { return read<std::uint8_t>(); }
  std::uint16_t u16() { return read<std::uint16_t>(); }
  std::uint32_t u32() { return read<std::uint32_t>(); }
  std::uint64_t u64() { return read<std::uint64_t>(); }
  std::int32_t i32() { return read<std::int32_t>(); }

  Bytes take(std::uint64_t size) {
    if (size > remaining()) fail_short(size);
    position_ += size;
    return bytes_.subspan(position_ - size, size);
  }
  /// A reader over `count` entries, checked before the caller allocates anything for them.
  ByteReader take_array(std::uint64_t count, std::uint64_t entry_size);
  /// Up to the next NUL, which is consumed.
  std::string_view c_string();
  ByteReader& skip(std::uint64_t size) {
    take(size);
    return *this;
  }
  /// A copy that stands `offset` bytes from the start.
  [[nodiscard]] ByteReader at(std::uint64_t offset) const { return ByteReader(bytes_, what_).skip(offset); }

  [[nodiscard]] std::size_t position() const { return position_; }
  [[nodiscard]] std::size_t remaining() const { return bytes_.size() - position_; }
  [[nodiscard]] bool empty() const { return remaining() == 0; }
  /// Throws an `Error` that says where the cursor stands.
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  [[noreturn]] void fail_short(std::uint64_t needed) const;

  Bytes bytes_;
  std::string_view what_;
  std::size_t position_ = 0;
};

}  // namespace coretriage::io
