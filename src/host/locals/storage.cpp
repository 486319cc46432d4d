#include "host/locals/storage.h"

#include <algorithm>

namespace coretriage::host::locals {

std::optional<std::string_view> Storage::read(std::uint64_t offset, std::span<std::byte> out) const {
  offset += start_;
  for (const elf::Piece& piece : pieces_) {
    const std::uint64_t size = piece.size.value_or(UINT64_MAX);
    if (out.empty()) break;
    if (offset >= size) {
      offset -= size;
      continue;
    }
    if (!piece.place) return kOptimisedOut;
    const auto part = out.first(std::min<std::uint64_t>(out.size(), size - offset));
    if (piece.place->kind == elf::Place::Kind::memory) {
      if (memory_->copy(piece.place->number + offset, part) != part.size()) return kUnreadable;
    } else {
      const bool is_number = piece.place->kind == elf::Place::Kind::value;
      const io::Bytes held = is_number ? std::as_bytes(std::span(&piece.place->number, 1)) : piece.place->bytes;
      const io::Bytes wanted = io::clamp(held, offset, part.size());
      if (wanted.size() != part.size()) return kOptimisedOut;
      std::ranges::copy(wanted, part.begin());
    }
    out = out.subspan(part.size());
    offset = 0;
  }
  return out.empty() ? std::nullopt : std::optional(kOptimisedOut);
}

Storage Storage::member(std::uint64_t offset) const {
  Storage part = *this;
  part.start_ += offset;
  return part;
}

bool Storage::is_lost() const {
  return std::ranges::none_of(pieces_, [](const elf::Piece& piece) { return piece.place.has_value(); });
}

}  // namespace coretriage::host::locals
