#pragma once

#include <memory>

#include "elf/dwarf_file.h"
#include "symbols/call_sites.h"
#include "symbols/function_namer.h"
#include "symbols/scope_finder.h"

namespace coretriage::symbols {

/// A binary's open DWARF, with the readers that work on it.
struct DebugInfo {
  DebugInfo(std::unique_ptr<elf::DwarfFile> file, const elf::Image& image, ScopeFinder::SplitFileFinder find_split_file,
            CallSites::SymbolFinder find_symbol)
      : dwarf(std::move(file)),
        scopes(*dwarf, image, std::move(find_split_file)),
        namer(*dwarf),
        calls(*dwarf, scopes, namer, std::move(find_symbol)) {}

  std::unique_ptr<elf::DwarfFile> dwarf;
  ScopeFinder scopes;
  FunctionNamer namer;
  CallSites calls;
};

}  // namespace coretriage::symbols
