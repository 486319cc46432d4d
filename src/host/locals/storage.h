#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "coretriage/model/basics.h"
#include "elf/expression.h"
#include "io/address_space.h"

namespace coretriage::host::locals {

// What stands in for a value.
inline constexpr std::string_view kOptimisedOut = "optimised out";
inline constexpr std::string_view kNotShown = "not shown";
inline constexpr std::string_view kNotSetYet = "not set yet";
inline constexpr std::string_view kUnreadable = "unreadable";

/// The bytes of one variable, which may be spread over memory, registers and constants, and lost in part.
class Storage {
 public:
  Storage(const io::AddressSpace& memory, std::vector<elf::Piece> pieces)
      : memory_(&memory), pieces_(std::move(pieces)) {}
  Storage(const io::AddressSpace& memory, Address address) : Storage(memory, {{elf::Place{.number = address}}}) {}

  /// Fills `out`, or says why it cannot: `kOptimisedOut` or `kUnreadable`.
  [[nodiscard]] std::optional<std::string_view> read(std::uint64_t offset, std::span<std::byte> out) const;
  /// The same from `offset` on.
  [[nodiscard]] Storage member(std::uint64_t offset) const;
  [[nodiscard]] bool is_lost() const;
  [[nodiscard]] const io::AddressSpace& memory() const { return *memory_; }

 private:
  const io::AddressSpace* memory_;
  std::vector<elf::Piece> pieces_;
  std::uint64_t start_ = 0;
};

}  // namespace coretriage::host::locals
