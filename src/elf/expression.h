#pragma once

// DWARF expressions, as call-frame information and the locations of variables use them.

#include <elfutils/libdw.h>

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "io/address_space.h"

namespace coretriage::elf {

/// The registers of one frame, by DWARF number. Any of them may be unknown.
class Registers {
 public:
  static constexpr std::size_t kCount = 96;
  using Set = std::bitset<kCount>;

  [[nodiscard]] std::optional<std::uint64_t> get(std::uint64_t number) const {
    if (number >= kCount || !known_[number]) return std::nullopt;
    return values_[number];
  }
  void set(std::uint64_t number, std::optional<std::uint64_t> value) {
    if (number >= kCount) return;
    known_[number] = value.has_value();
    values_[number] = value.value_or(0);
  }
  /// Forgets all others.
  void keep_only(const Set& kept) { known_ &= kept; }

 private:
  std::array<std::uint64_t, kCount> values_{};
  Set known_;
};

struct ExpressionContext {
  const Registers& registers;
  const io::AddressSpace& memory;
  std::optional<std::uint64_t> cfa;
  std::optional<std::uint64_t> frame_base;
  std::uint64_t bias = 0;                ///< Added to link-time addresses.
  Dwarf_Attribute* attribute = nullptr;  ///< Where the expression came from: indexed and implicit operands need it.
};

/// Where an expression says that something is.
struct Place {
  enum class Kind {
    memory,  ///< At the address `number`.
    value,   ///< Nowhere, or in a register; `number` is the value itself.
    bytes,   ///< Nowhere; `bytes` are the value.
  };
  Kind kind = Kind::memory;
  std::uint64_t number = 0;
  io::Bytes bytes;
};

/// A part of a variable that the compiler has split.
struct Piece {
  std::optional<Place> place;
  std::optional<std::uint64_t> size;  ///< In bytes. Absent: the whole variable.
};

/// Nothing if the expression is empty or malformed, or needs what is lost: a register, memory, a value on entry.
[[nodiscard]] std::optional<Place> evaluate(std::span<const Dwarf_Op> operations, const ExpressionContext& context);
/// The same for an expression that may hold `DW_OP_piece`. One without gives a single piece.
[[nodiscard]] std::vector<Piece> evaluate_pieces(std::span<const Dwarf_Op> operations,
                                                 const ExpressionContext& context);

}  // namespace coretriage::elf
