#include "io/address_space.h"

#include <cstring>

namespace coretriage::io {

std::size_t AddressSpace::copy(std::uint64_t address, std::span<std::byte> out) const {
  std::size_t done = 0;
  while (done < out.size() && address + done >= address) {
    const Bytes run = view(address + done, out.size() - done);
    if (run.empty()) break;
    std::memcpy(out.data() + done, run.data(), run.size());
    done += run.size();
  }
  return done;
}

std::optional<std::string> AddressSpace::c_string(std::uint64_t address, std::size_t limit) const {
  if (view(address, 1).empty()) return std::nullopt;
  std::string text;
  while (text.size() < limit) {
    const std::string_view run = as_text(view(address + text.size(), limit - text.size()));
    const std::size_t end = run.find('\0');
    text += run.substr(0, end);
    if (run.empty() || end != std::string_view::npos) break;
  }
  return text;
}

}  // namespace coretriage::io
