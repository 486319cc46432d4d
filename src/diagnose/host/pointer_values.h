#pragma once

#include <string>

#include "coretriage/model/basics.h"

namespace coretriage::diagnose {

/// The characters that a word spells in memory, if it can hardly be anything but text. Empty otherwise.
[[nodiscard]] std::string text_in_word(Address value);

/// What a value that is no valid pointer seems to be instead, as a sentence. Empty if it resembles nothing.
[[nodiscard]] std::string describe_pointer_value(Address value);

}  // namespace coretriage::diagnose
