#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "host/python/interpreter.h"
#include "host/python/layout.h"

namespace coretriage::host::python {

/// The function whose calls run Python frames.
inline constexpr std::string_view kEvaluator = "_PyEval_EvalFrameDefault";

/// Which CPython a process runs.
struct Build {
  const Layout* layout = nullptr;
  std::string problem;             ///< Why there is no layout.
  InterpreterModule module;        ///< The one that holds the evaluator.
  std::optional<Address> runtime;  ///< `_PyRuntime`. Absent without the module's file.
};

[[nodiscard]] Build identify(std::span<const InterpreterModule> modules, const io::AddressSpace& memory);

}  // namespace coretriage::host::python
