#include "triage/focus.h"

#include <fmt/core.h>

#include "coretriage/error.h"
#include "coretriage/memory.h"
#include "model/text.h"
#include "triage/annotate.h"

namespace coretriage::pipeline {
namespace {

constexpr std::size_t kNeighbourInstructions = 2;

/// --thread speaks of host crashes and --core of device ones, so both can be given for a mix.
std::string chosen_unit(const Crash& crash, const DetailOptions& options) {
  const bool host = !crash.threads.empty();
  const std::string& own = host ? options.thread : options.core;
  const std::string& other = host ? options.core : options.thread;
  if (!own.empty()) return own;
  return other.empty() ? crash.focus : other;
}

std::size_t chosen_frame(const std::vector<Frame>& frames, const DetailOptions& options) {
  return options.frame ? *options.frame : find_user_frame(frames).value_or(0);
}

/// Under a crash handler, the instruction of interest is the one that the signal interrupted.
std::size_t faulting_frame(const Unit& unit) {
  std::size_t index = 0;
  while (index < unit.frames.size() && (unit.frames[index].after_fault || unit.frames[index].signal_trampoline))
    ++index;
  return index < unit.frames.size() ? index : 0;
}

void attempt(Crash& crash, std::string_view what, const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    crash.warnings.push_back(fmt::format("{}: {}", what, error.what()));
  }
}

MemoryRead read_memory(Dump* dump, const std::string& unit, const MemoryRequest& request, const std::string& as) {
  MemoryRead read{.space = request.space, .address = request.address};
  try {
    if (dump == nullptr) throw Error("only a core file holds memory");
    read = dump->read_memory(unit, request);
  } catch (const Error& error) {
    read.refusal = error.what();
  }
  if (!as.empty() && !read.hex.empty()) interpret_memory(read, as);
  return read;
}

std::string list_units(const Crash& crash) {
  constexpr std::size_t kListed = 8;
  std::vector<std::string> names;
  const std::vector<Unit>& units = crash.threads.empty() ? crash.cores : crash.threads;
  for (std::size_t i = 0; i < std::min(units.size(), kListed); ++i) names.push_back(units[i].name);
  if (units.size() > kListed) names.push_back("... " + units.back().name);
  return names.empty() ? "none" : join(names, ", ");
}

}  // namespace

void read_detail(Crash& crash, Dump* dump, const DetailOptions& options) {
  const std::string name = chosen_unit(crash, options);
  for (const MemoryRequest& request : options.memory)
    crash.memory.push_back(read_memory(dump, name, request, options.memory_as));
  Unit* unit = crash.find_unit(name);
  if (dump == nullptr || unit == nullptr) return;
  if (options.registers) attempt(crash, "no registers", [&] { unit->registers = dump->registers(name); });
  const std::size_t frame = chosen_frame(unit->frames, options);
  if (frame >= unit->frames.size()) return;
  attempt(crash, "no instructions", [&] {
    crash.instructions = dump->disassemble(name, options.frame ? frame : faulting_frame(*unit), kNeighbourInstructions);
  });
  if (options.locals) attempt(crash, "no variables", [&] { unit->frames[frame].locals = dump->locals(name, frame); });
  if (crash.user_frame && name == crash.focus) crash.user_frame = unit->frames[*find_user_frame(unit->frames)];
}

std::string move_focus(Crash& crash, Workspace& workspace) {
  const DetailOptions& options = workspace.options.detail;
  if (const std::string name = chosen_unit(crash, options); name != crash.focus) {
    if (crash.find_unit(name) == nullptr) {
      return fmt::format("no {} {}; there are: {}", crash.threads.empty() ? "core" : "thread", name, list_units(crash));
    }
    crash.focus = name;
    find_user_line(crash, workspace);
  }
  if (!options.frame && !options.locals) return {};
  const std::vector<Frame>& frames = crash.focus_frames();
  const std::size_t index = chosen_frame(frames, options);
  if (index >= frames.size()) {
    return options.frame ? fmt::format("no frame {}; {} has {}", index, crash.focus, counted(frames.size(), "frame"))
                         : "";
  }
  crash.selection = {static_cast<std::uint32_t>(index), quote_source(frames[index], crash.source, workspace)};
  return {};
}

}  // namespace coretriage::pipeline
