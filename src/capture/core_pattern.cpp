#include "capture/core_pattern.h"

#include "capture/proc.h"
#include "model/text.h"

namespace coretriage::capture {

CorePattern CorePattern::read(const std::string& proc) {
  const auto setting = [&](const char* name, const char* by_default) {
    return std::string(trim(read_pseudo_file(proc + "/sys/kernel/" + name).value_or(by_default)));
  };
  CorePattern pattern{.text = setting("core_pattern", "core")};
  pattern.appends_pid = setting("core_uses_pid", "0") != "0" && !contains(pattern.text, "%p");
  return pattern;
}

std::string CorePattern::glob() const {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%') {
      result += ++i < text.size() && text[i] == '%' ? '%' : '*';
    } else {
      if (contains("*?[\\", text.substr(i, 1))) result += '\\';
      result += text[i];
    }
  }
  return appends_pid ? result + ".*" : result;
}

}  // namespace coretriage::capture
