#pragma once

// Each model type lists its fields once, in a `describe` function. The JSON writer, the JSON reader and the wire
// format all walk that list, so a field cannot be written and then not read.
//
//   field(key, value)          left out of JSON when it has its default value
//   field.always(key, value)   always in JSON
//   field.hex(key, value)      integers as "0x..." strings; a plain integer is always written
//   field.derived(key, value)  always written to JSON and never read: other fields decide it
//
// An enumeration has a `names` function that spells its values in order.

#include <array>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "coretriage/model/basics.h"

namespace coretriage {

/// `T` is `Model`, const or not.
template <class T, class Model>
concept Is = std::same_as<std::remove_const_t<T>, Model>;

template <class... Texts>
constexpr std::array<std::string_view, sizeof...(Texts)> spelled(Texts... texts) {
  return {texts...};
}

template <class Enum>
requires std::is_enum_v<Enum>
constexpr std::string_view name_of(Enum value) { return names(value).at(static_cast<std::size_t>(value)); }

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

template <class T>
inline constexpr bool kIsList = false;
template <class T>
inline constexpr bool kIsList<std::vector<T>> = true;

template <class T>
inline constexpr bool kIsNamed = false;
template <class T>
inline constexpr bool kIsNamed<Named<T>> = true;

}  // namespace coretriage
