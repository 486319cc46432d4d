#pragma once

// A kernel's symbol can carry a hash, a tiling key and a mix suffix, and cores and logs repeat only some of them.

#include <cstdint>
#include <optional>
#include <string_view>

namespace coretriage::npu {

/// From worst to best.
enum class NameMatch {
  none,
  same_operator,  ///< Another hash or another tiling key.
  but_for_key,    ///< One of the two has a tiling key, and the other none.
  exact,          ///< But for a mix suffix or C++ mangling.
};

[[nodiscard]] NameMatch match_kernel_name(std::string_view symbol, std::string_view kernel);

/// The key of `<Op>_<32 hex digits>_<key>`. A number after any other name may be a mere counter.
[[nodiscard]] std::optional<std::uint64_t> tiling_key_of(std::string_view kernel);

}  // namespace coretriage::npu
