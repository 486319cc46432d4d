#pragma once

#include <string_view>

#include "coretriage/model/crash.h"

namespace coretriage::diagnose {

/// The finding that an error bit stands for, and how far the bit alone proves it.
struct BitCause {
  std::string_view finding;
  Confidence confidence = Confidence::certain;
};

/// A bit that no narrower finding claims gives `ai-core-error`.
[[nodiscard]] BitCause cause_of_bit(const ErrorBit& bit, std::string_view chip, bool on_vector_core);
/// What to do about such a bit, going by its class of cause alone. Empty for an unknown class.
[[nodiscard]] std::string_view advice_for_class(std::string_view cause);

}  // namespace coretriage::diagnose
