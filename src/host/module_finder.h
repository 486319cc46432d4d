#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/loaded_module.h"
#include "symbols/symbolizer.h"

namespace coretriage::host {

/// Finds the file of a module and makes sure that it is the build that ran: another would give a plausible, wrong
/// stack.
class ModuleFinder {
 public:
  /// `beside` is the core's folder, or empty. Refusals are explained in `warnings`.
  ModuleFinder(const CoreFile& core, const ProcessNotes& notes, symbols::Symbolizer& symbolizer, std::string beside,
               std::vector<std::string>& warnings)
      : core_(core), notes_(notes), symbolizer_(symbolizer), beside_(std::move(beside)), warnings_(warnings) {}

  /// Sets the module's status and, if a file fits, its binary and whatever the core did not say about its layout.
  void find(LoadedModule& module);

 private:
  struct Candidate {
    std::string path;
    std::shared_ptr<symbols::Binary> binary;
  };

  [[nodiscard]] std::optional<Candidate> open(const std::string& path);
  [[nodiscard]] const std::vector<Candidate>& given();
  [[nodiscard]] bool fits(const LoadedModule& module, const elf::Image& image) const;
  [[nodiscard]] bool layout_fits(const LoadedModule& module, const elf::Image& image) const;
  [[nodiscard]] Address bias_with(const LoadedModule& module, const elf::Image& image) const;
  [[nodiscard]] std::optional<Candidate> search_given(const LoadedModule& module, std::optional<Candidate>& refused);
  [[nodiscard]] std::optional<Candidate> search_paths(const LoadedModule& module, std::optional<Candidate>& refused);
  void accept(LoadedModule& module, const Candidate& candidate) const;
  [[nodiscard]] std::string refusal(const LoadedModule& module, const Candidate& candidate) const;

  const CoreFile& core_;
  const ProcessNotes& notes_;
  symbols::Symbolizer& symbolizer_;
  std::string beside_;
  std::vector<std::string>& warnings_;
  std::optional<std::vector<Candidate>> given_;
};

}  // namespace coretriage::host
