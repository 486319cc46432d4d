#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "coretriage/model/report.h"
#include "triage/input_kind.h"
#include "triage/workspace.h"

namespace coretriage::pipeline {

/// A file that may hold a crash.
struct Evidence {
  std::string name;
  InputKind kind = InputKind::other;
  bool named = false;              ///< By the user, rather than found in a folder.
  std::optional<io::Blob> stream;  ///< What a pipe gave, which cannot be read again.
  std::shared_ptr<Workspace> workspace;
};

/// What the inputs turned out to be. In the order of their names, so that the order of the arguments does not matter.
struct Inventory {
  std::vector<Evidence> evidence;
  std::vector<InputResult> others;  ///< Binaries, archives, and files that are skipped or unreadable.
  std::vector<InputError> errors;

  void append(const Inventory& more);
};

/// Walks folders, unpacks archives and tells the files apart. Binaries and kernel `.json` files go into the workspace.
/// Throws `Error` only if the output file is one of the inputs.
[[nodiscard]] Inventory take_inventory(std::vector<std::string> inputs, const std::shared_ptr<Workspace>& workspace);

}  // namespace coretriage::pipeline
