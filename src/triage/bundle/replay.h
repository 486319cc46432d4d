#pragma once

#include <memory>
#include <string>
#include <vector>

#include "triage/workspace.h"

namespace coretriage::pipeline {

/// A bundle's inputs, in a workspace that sees its files and no others.
struct Replay {
  std::vector<std::string> inputs;
  std::shared_ptr<Workspace> workspace;
};

[[nodiscard]] bool is_bundle_folder(const std::string& folder);

/// `folder` is where the bundle was unpacked. `prefix` goes before each input's name, to keep it apart from those of
/// other evidence. The options, folders and binaries of `reader` apply on top of the bundle's. Throws `Error`.
[[nodiscard]] Replay open_bundle(const std::string& folder, const std::string& prefix,
                                 const std::shared_ptr<Workspace>& reader);

}  // namespace coretriage::pipeline
