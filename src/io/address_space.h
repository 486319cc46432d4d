#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#include "io/bytes.h"

namespace coretriage::io {

/// The memory of a crashed program, with holes. What is missing is never made up.
class AddressSpace {
 public:
  virtual ~AddressSpace() = default;

  /// Up to `size` bytes at `address`: fewer where one stored run of bytes ends, and none if the first is missing.
  [[nodiscard]] virtual Bytes view(std::uint64_t address, std::uint64_t size) const = 0;

  /// Fills `out` as far as the first missing byte, and returns how far that is.
  std::size_t copy(std::uint64_t address, std::span<std::byte> out) const;

  /// Nothing if any byte is missing.
  template <class T>
  requires std::is_trivially_copyable_v<T>
  [[nodiscard]] std::optional<T> read(std::uint64_t address) const {
    T value{};
    if (copy(address, std::as_writable_bytes(std::span(&value, 1))) != sizeof value) return std::nullopt;
    return value;
  }
  [[nodiscard]] std::optional<std::uint64_t> word(std::uint64_t address) const { return read<std::uint64_t>(address); }
  /// The text before the first NUL or missing byte, `limit` bytes at most. Nothing if the first byte is missing.
  [[nodiscard]] std::optional<std::string> c_string(std::uint64_t address, std::size_t limit) const;
};

}  // namespace coretriage::io
