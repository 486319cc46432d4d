#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <span>
#include <vector>

#include "host/locals/locals.h"
#include "host/locals/storage.h"

namespace coretriage::host::locals {

/// One machine-level call as its debug information sees it: which scopes it is in, and where its variables are.
class FrameView {
 public:
  /// `calls` starts with this call, whose binary must be at hand, and goes on with its callers.
  /// `lookups` counts the questions put to callers, each of which can lead to more.
  FrameView(std::span<const Activation> calls, const io::AddressSpace& memory, unsigned& lookups);

  /// The link-time address to look things up by: inside the call instruction, for a return address.
  [[nodiscard]] Address address() const { return address_; }
  /// Outermost first.
  [[nodiscard]] const std::vector<Dwarf_Die>& scopes() const { return scopes_; }
  /// Nothing if the location needs an operation that is not implemented, such as for a thread-local variable.
  [[nodiscard]] std::optional<Storage> locate(Dwarf_Die variable) const;

 private:
  [[nodiscard]] std::span<const Dwarf_Op> expression_here(Dwarf_Attribute& attribute) const;
  [[nodiscard]] std::vector<elf::Piece> evaluate(Dwarf_Attribute& attribute) const;
  [[nodiscard]] std::optional<std::uint64_t> evaluate_number(Dwarf_Die entry, unsigned attribute) const;
  [[nodiscard]] std::optional<std::uint64_t> value_on_entry(Dwarf_Attribute& attribute,
                                                            const Dwarf_Op& operation) const;
  [[nodiscard]] bool was_called_directly() const;

  std::span<const Activation> calls_;
  const io::AddressSpace& memory_;
  unsigned& lookups_;
  Address address_;
  std::vector<Dwarf_Die> scopes_;
  std::optional<std::uint64_t> frame_base_;
};

}  // namespace coretriage::host::locals
