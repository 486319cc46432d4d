#pragma once

#include <deque>
#include <string>
#include <vector>

#include "host/loaded_module.h"
#include "host/module_finder.h"
#include "io/address_space.h"

namespace coretriage::host {

/// Which module lies where. As an address space it is the core, completed by the read-only parts of the modules'
/// files. No file but the executable is looked for until something in it is needed.
class ModuleMap : public io::AddressSpace {
 public:
  ModuleMap(const CoreFile& core, const ProcessNotes& notes, symbols::Symbolizer& symbolizer, std::string beside,
            std::vector<std::string>& warnings);

  /// Null if no module has the address. Opens nothing.
  [[nodiscard]] LoadedModule* module_at(Address address) const;
  /// The same, after its file has been looked for.
  [[nodiscard]] LoadedModule* open_at(Address address) const;
  /// Null if the file is missing or was refused.
  symbols::Binary* open(LoadedModule& module) const;
  /// Null if the core does not say which it is.
  [[nodiscard]] const LoadedModule* executable() const;
  [[nodiscard]] const std::deque<LoadedModule>& modules() const { return modules_; }
  [[nodiscard]] io::Bytes view(Address address, std::uint64_t size) const override;

 private:
  struct Range {
    Address start = 0;
    Address end = 0;
    LoadedModule* module = nullptr;
  };

  void add_mapped_files(std::vector<std::string>& warnings);
  void add_program_without_mappings();
  void add_link_map(const LoadedModule& program);
  void add_unnamed_modules();
  void add_vdso(symbols::Symbolizer& symbolizer);
  /// For a module that NT_FILE does not list: its range comes from its headers, or else from the core's segments.
  LoadedModule& add_unlisted(LoadedModule module);
  void sort_ranges();

  const CoreFile& core_;
  const ProcessNotes& notes_;
  mutable ModuleFinder finder_;
  std::deque<LoadedModule> modules_;
  std::vector<Range> ranges_;
};

}  // namespace coretriage::host
