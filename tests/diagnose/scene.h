#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "coretriage/model/crash.h"

namespace coretriage::test {

/// A device crash told in a line or two, as a reader would hand it to the rules.
class Scene {
 public:
  explicit Scene(CrashKind kind = CrashKind::npu_core, const std::string& chip = "910B");

  /// The first error number decides the stop reason. The first core that has one gets the focus.
  Scene& core(const std::string& name, const std::vector<std::uint32_t>& errors = {}, Address pc = 0x1000);
  /// Cores without an error, named `kind` + `first` and onwards.
  Scene& idle(const std::string& kind, unsigned first, unsigned count);
  Scene& kernel(const std::string& name);
  /// The user's line on the focus, and the lines after it.
  Scene& source(const std::vector<std::string>& lines);
  /// The first event is the first error.
  Scene& event(LogEventKind kind, const std::string& text = "a line of the log");
  Scene& record(const std::string& kind, const std::string& space = "GM", const std::string& file = "op.cpp");
  Scene& race(const std::string& first_block, const std::string& second_block);
  Scene& tensor(const std::string& role, std::uint64_t bytes, const std::function<void(Tensor&)>& change = {});
  Scene& with(const std::function<void(Crash&)>& change);

  [[nodiscard]] Crash diagnosed() const;
  [[nodiscard]] std::vector<std::string> ids() const;
  /// The causes and consequences only.
  [[nodiscard]] std::vector<std::string> causes() const;
  [[nodiscard]] std::optional<Finding> finding(const std::string& id) const;

 private:
  Crash crash_;
};

inline Scene log_scene(const std::string& chip = "910B") { return Scene(CrashKind::npu_log, chip); }
inline Scene sanitizer_scene() { return Scene(CrashKind::sanitizer, ""); }
inline Scene dump_scene() { return Scene(CrashKind::exception_dump, ""); }

}  // namespace coretriage::test
