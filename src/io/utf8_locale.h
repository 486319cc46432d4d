#pragma once

#include <clocale>

namespace coretriage::io {

/// Puts this thread in a UTF-8 locale for a while. libarchive converts names to and from the locale's character set,
/// and in the "C" locale it loses every name that is not ASCII.
class Utf8Locale {
 public:
  Utf8Locale() = default;
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(before_);
    if (utf8_ != nullptr) freelocale(utf8_);
  }

 private:
  locale_t utf8_ = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t before_ = uselocale(utf8_);
};

}  // namespace coretriage::io
