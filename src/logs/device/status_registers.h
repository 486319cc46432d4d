#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "logs/device/failure.h"
#include "logs/line.h"

namespace coretriage::logs {

/// Collects "MTE_ERR_STS = 0x4" and the like, with the core that the text names for each.
/// Neither the layout of such a list nor the bits are public, so only the unit and the core are reported.
class StatusRegisters {
 public:
  [[nodiscard]] static std::vector<std::string_view> names();

  void read(const Line& line);
  /// Nothing if every register was zero.
  [[nodiscard]] std::optional<Failure> finish();

 private:
  void blame(std::string_view unit);

  Failure failure_;
  std::string core_;
  bool core_follows_ = false;  ///< The text names a core after its registers.
  std::string_view unit_awaiting_core_;
  std::uint64_t last_line_ = 0;
};

}  // namespace coretriage::logs
