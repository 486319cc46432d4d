#pragma once

// What of a recorded triage goes into a bundle. Everything that was read is too much: a folder holds unrelated files,
// a core can name any file as a library, and of a source file a few lines are enough.

#include <map>

#include <set>
#include <string>
#include <vector>

#include "coretriage/model/report.h"
#include "triage/bundle/manifest.h"
#include "triage/inventory.h"

namespace coretriage::pipeline {

struct BundleContents {
  Manifest manifest;
  std::set<std::string> files;                   ///< Absolute paths without links.
  std::map<std::string, std::string> stand_ins;  ///< For files that were only looked at: a few bytes of the same kind.
};

/// `report` came from `inventory`, read in `workspace` while its files were recording.
[[nodiscard]] BundleContents choose_contents(const std::vector<std::string>& inputs, Workspace& workspace,
                                             const Inventory& inventory, const Report& report);

}  // namespace coretriage::pipeline
