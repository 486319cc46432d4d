#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/files.h"

namespace coretriage::capture {

/// The value of ASCEND_DUMP_SCENE that makes the runtime write NPU cores.
inline constexpr std::string_view kCoreDumpScene = "aic_err_detail_dump";

/// Empty if the variable is not set.
[[nodiscard]] std::string environment_value(const char* name);

/// Makes CANN write its NPU cores and plogs where this run alone will look, unless the user has chosen a place.
class AscendEvidence {
 public:
  /// `run_folder` is new, and this run's own.
  explicit AscendEvidence(const std::string& run_folder);

  /// "NAME=value" for each variable that the user has not set.
  [[nodiscard]] const std::vector<std::string>& environment() const { return environment_; }
  /// The inputs that have appeared since the start. Removes the run's own folders if they stayed empty.
  [[nodiscard]] std::vector<std::string> collect() const;

 private:
  std::vector<std::string> environment_;
  std::vector<std::string> own_folders_;
  std::vector<std::string> user_folders_;
  std::map<std::string, io::FileStatus> before_;  ///< What the user's folders held at the start.
};

}  // namespace coretriage::capture
