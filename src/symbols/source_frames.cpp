#include "symbols/source_frames.h"

#include <dwarf.h>

#include <filesystem>

namespace coretriage::symbols {
namespace {

struct Row {
  Address address = 0;
  const char* file = nullptr;
  int line = 0;
  int column = 0;
  bool statement = false;
  bool end_of_sequence = false;
};

Row row_at(Dwarf_Lines* lines, std::size_t index) {
  Dwarf_Line* line = dwarf_onesrcline(lines, index);
  Row row{.file = dwarf_linesrc(line, nullptr, nullptr)};
  dwarf_lineaddr(line, &row.address);
  dwarf_lineno(line, &row.line);
  dwarf_linecol(line, &row.column);
  dwarf_linebeginstatement(line, &row.statement);
  dwarf_lineendsequence(line, &row.end_of_sequence);
  return row;
}

/// An earlier row at the same address is preferred if it begins a statement at or after `first_line`, which keeps
/// out the rows of other functions that were inlined there.
std::optional<Row> find_row(Dwarf_Die unit, Address address, std::optional<std::uint64_t> first_line) {
  Dwarf_Lines* lines = nullptr;
  std::size_t high = 0;
  if (dwarf_getsrclines(&unit, &lines, &high) != 0) return std::nullopt;
  for (std::size_t low = 0; low < high;) {
    const std::size_t middle = low + (high - low) / 2;
    if (row_at(lines, middle).address <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (high == 0) return std::nullopt;
  const Row last = row_at(lines, high - 1);
  if (last.end_of_sequence) return std::nullopt;
  for (; first_line && high > 0; --high) {
    const Row row = row_at(lines, high - 1);
    if (row.address != last.address || row.end_of_sequence || row.file != last.file) break;
    if (row.statement) return static_cast<std::uint64_t>(row.line) >= *first_line && row.line <= last.line ? row : last;
  }
  return last;
}

std::string full_path(const char* file, std::string_view build_directory) {
  if (file == nullptr) return {};
  // libdw puts the build folder in front of some names, and that folder can itself be relative.
  const bool complete = std::string_view(file).starts_with(std::string(build_directory) + '/');
  return (complete ? std::filesystem::path(file) : std::filesystem::path(build_directory) / file).lexically_normal();
}

std::optional<std::uint64_t> declared_line(FunctionNamer& namer, Dwarf_Die function) {
  for (const Dwarf_Die& entry : namer.origins(function)) {
    if (const auto line = elf::number(entry, DW_AT_decl_line)) return line;
  }
  return std::nullopt;
}

Frame caller_of(Dwarf_Die call, Dwarf_Die unit, std::string_view build_directory) {
  Frame caller;
  Dwarf_Files* files = nullptr;
  const auto file = elf::number(call, DW_AT_call_file);
  if (file && dwarf_getsrcfiles(&unit, &files, nullptr) == 0) {
    caller.file = full_path(dwarf_filesrc(files, *file, nullptr, nullptr), build_directory);
  }
  caller.line = static_cast<std::uint32_t>(elf::number(call, DW_AT_call_line).value_or(0));
  caller.column = static_cast<std::uint32_t>(elf::number(call, DW_AT_call_column).value_or(0));
  return caller;
}

}  // namespace

std::vector<Frame> source_frames(elf::DwarfFile& dwarf, FunctionNamer& namer, const Scopes& scopes, Address address,
                                 RowChoice choice) {
  std::vector<Dwarf_Die> functions(scopes.chain.rbegin(), scopes.chain.rend());
  std::erase_if(functions, [](Dwarf_Die scope) { return dwarf_tag(&scope) == DW_TAG_lexical_block; });
  dwarf.reach_lines(scopes.unit);
  const std::string_view build_directory = dwarf.text(scopes.unit, DW_AT_comp_dir);

  std::vector<Frame> frames(1);
  const bool by_statement = choice == RowChoice::statement && !functions.empty();
  if (const auto row =
          find_row(scopes.unit, address, by_statement ? declared_line(namer, functions.front()) : std::nullopt)) {
    frames[0].file = full_path(row->file, build_directory);
    frames[0].line = static_cast<std::uint32_t>(row->line);
    frames[0].column = static_cast<std::uint32_t>(row->column);
  }
  for (const Dwarf_Die& function : functions) {
    frames.back().function = namer.qualified_name(function);
    if (&function == &functions.back()) break;
    frames.back().inlined = true;
    frames.push_back(caller_of(function, scopes.unit, build_directory));
  }
  return frames;
}

}  // namespace coretriage::symbols
