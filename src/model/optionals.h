#pragma once

// Facts that may be unknown: an unknown one agrees with nothing and contradicts nothing.

#include <optional>

namespace coretriage {

template <class T>
[[nodiscard]] bool differ(const std::optional<T>& left, const std::optional<T>& right) {
  return left && right && left != right;
}

template <class T>
[[nodiscard]] bool equal_and_known(const std::optional<T>& left, const std::optional<T>& right) {
  return left && left == right;
}

/// Sets an optional, a text or a list that is still empty.
template <class T>
void fill_in(T& fact, const T& value) {
  if (fact == T{}) fact = value;
}

}  // namespace coretriage
