#include "diagnose/host/pointer_values.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstdint>

#include "diagnose/host/stacks.h"
#include "model/text.h"

namespace coretriage::diagnose {
namespace {

bool is_poison(Address value) {
  const auto high = static_cast<std::uint32_t>(value >> 32);
  const auto low = static_cast<std::uint32_t>(value);
  for (const std::uint32_t pattern : {0xdeadbeefU, 0xbaadf00dU, 0xfeeefeeeU, 0xdeadc0deU, 0xcafebabeU}) {
    if (high == pattern || (high == 0 && low == pattern)) return true;
  }
  // The ends are left out: an offset changes the lowest byte, and aarch64 clears the highest.
  const Address middle = value >> 8 & 0xffff'ffff'ffff;
  const Address byte = middle & 0xff;
  return byte != 0 && byte != 0xff && middle == byte * 0x0101'0101'0101;
}

bool is_everyday_number(double number) { return std::abs(number) > 1e-6 && std::abs(number) < 1e9; }

}  // namespace

std::string text_in_word(Address value) {
  // Six bytes are an ordinary address, and the low five of those are random.
  constexpr std::size_t kMinTextLength = 7;
  std::string text;
  for (; value != 0; value >>= 8) {
    const auto byte = static_cast<char>(value & 0xff);
    if (byte < ' ' || byte > '~') return {};
    text += byte;
  }
  return text.size() >= kMinTextLength ? text : "";
}

std::string describe_pointer_value(Address value) {
  constexpr Address kSmallInteger = 1 << 20;
  if (const std::string text = text_in_word(value); !text.empty()) {
    return fmt::format("The pointer's bytes are the text {}: a string was probably written over it", quoted_text(text));
  }
  if (is_poison(value))
    return fmt::format("{} looks like a poison pattern, as put in freed or uninitialised memory", hex(value));
  const auto high = std::bit_cast<float>(static_cast<std::uint32_t>(value >> 32));
  const auto low = std::bit_cast<float>(static_cast<std::uint32_t>(value));
  if (is_everyday_number(high) && is_everyday_number(low)) {
    return fmt::format("The pointer's bits could be the floats {:g} and {:g}: data may have been written over it", low,
                       high);
  }
  if (const auto number = std::bit_cast<double>(value); is_everyday_number(number)) {
    return fmt::format("The pointer's bits could be the double {:g}: data may have been written over it", number);
  }
  if (value >> 32 == 0 && is_everyday_number(low))
    return fmt::format("The pointer's bits could be the float {:g}", low);
  if (value < kSmallInteger || 0 - value < kSmallInteger) {
    return fmt::format(
        "The pointer is the small number {}: an integer used as a pointer, or an offset from a null or error pointer",
        static_cast<std::int64_t>(value));
  }
  return {};
}

}  // namespace coretriage::diagnose
