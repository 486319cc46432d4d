#include "host/disassembly/vector_encoding.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "coretriage/error.h"

namespace coretriage::host::disassembly {
namespace {

constexpr std::uint8_t kVex2 = 0xc5;
constexpr std::uint8_t kVex3 = 0xc4;
constexpr std::uint8_t kEvex = 0x62;
constexpr std::uint8_t kZeroUpperOpcode = 0x77;

bool has_immediate(unsigned map, std::uint8_t opcode) {
  constexpr std::array<std::uint8_t, 8> kInFirstMap{0x70, 0x71, 0x72, 0x73, 0xc2, 0xc4, 0xc5, 0xc6};
  return map == 3 || (map == 1 && std::ranges::count(kInFirstMap, opcode) > 0);
}

std::optional<bool> stores(unsigned map, std::uint8_t opcode) {
  constexpr std::array<std::uint8_t, 9> kStores{0x11, 0x13, 0x17, 0x29, 0x2b, 0x7f, 0x91, 0xd6, 0xe7};
  constexpr std::array<std::uint8_t, 4> kComparisons{0x1e, 0x1f, 0x3e, 0x3f};
  constexpr std::array<std::uint8_t, 2> kEitherWay{0x7e, 0xae};
  if (map == 1 && std::ranges::count(kEitherWay, opcode) == 0) return std::ranges::count(kStores, opcode) > 0;
  if (map == 3 && std::ranges::count(kComparisons, opcode) > 0) return false;
  return std::nullopt;
}

void read_modrm(io::ByteReader& code, unsigned base_extension, VectorEncoding& encoding) {
  const unsigned modrm = code.u8();
  const unsigned mode = modrm >> 6;
  encoding.has_memory = mode != 3;
  if (!encoding.has_memory) return;
  const bool has_sib = (modrm & 7) == 4;
  const unsigned base = (has_sib ? code.u8() : modrm) & 7;
  const bool has_base = mode != 0 || base != 5;
  if (has_base) encoding.base = base | base_extension;
  encoding.base_only = has_base && !has_sib && mode == 0;
  if (mode == 1) code.skip(1);
  if (mode == 2 || !has_base) code.skip(4);
}

}  // namespace

std::optional<VectorEncoding> read_vector_encoding(io::Bytes code) {
  try {
    io::ByteReader reader(code, "instruction");
    const std::uint8_t prefix = reader.u8();
    if (prefix != kVex2 && prefix != kVex3 && prefix != kEvex) return std::nullopt;
    VectorEncoding encoding{.evex = prefix == kEvex};
    const unsigned payload = reader.u8();
    const unsigned map = prefix == kVex2 ? 1 : payload & 7;
    const unsigned base_extension = prefix != kVex2 && (payload & 0x20) == 0 ? 8 : 0;
    if (prefix != kVex2) reader.skip(encoding.evex ? 2 : 1);
    const std::uint8_t opcode = reader.u8();
    if (map == 0) return std::nullopt;
    if (map != 1 || opcode != kZeroUpperOpcode) read_modrm(reader, base_extension, encoding);
    if (has_immediate(map, opcode)) reader.skip(1);
    encoding.stores = stores(map, opcode);
    encoding.size = reader.position();
    return encoding;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace coretriage::host::disassembly
