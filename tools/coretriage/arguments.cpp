#include "arguments.h"

#include <CLI/CLI.hpp>
#include <iostream>

#include "coretriage/error.h"
#include "coretriage/version.h"
#include "option_values.h"

namespace coretriage::cli {
namespace {

struct Subcommand {
  std::string_view name;
  Command command;
  const char* operands;
  const char* operands_help;
  const char* purpose;
};

constexpr Subcommand kTriage{
    "", Command::triage, "INPUT",
    "Cores, binaries, exception dumps, logs, folders, archives, bundles, JSON reports or -, in any order",
    "Names the line of your code, the cause and the fix for a crash on Linux or an Ascend NPU."};

constexpr std::array<Subcommand, 6> kSubcommands{{
    {"run", Command::run, "COMMAND", "The command and its arguments, after --",
     "Run a command and triage every crash in its process tree"},
    {"shell", Command::shell, "INPUT", "As for a triage", "Explore a crash with gdb's and msDebug's commands"},
    {"explain", Command::explain, "TERM", "Such as 507035, EZ9999, MTE_ERROR or null-dereference",
     "Explain an error code, error bit, stop reason or finding"},
    {"symbolize", Command::symbolize, "BINARY ADDRESS", "A program, library or kernel, then addresses inside its image",
     "Turn addresses into functions and lines"},
    {"doctor", Command::doctor, "BINARY", "Programs or kernels to check for debug information",
     "Say why there is no core file, and where it would go"},
    {"bundle", Command::bundle, "INPUT", "As for a triage",
     "Pack a crash with all that is needed to read it elsewhere"},
}};

constexpr const char* kExamples = R"(
Examples:
  coretriage core ./app                   a host crash
  coretriage add_custom.core add.o        an NPU crash
  coretriage ~/ascend/log                 a job's logs
  coretriage run --fail-on new --baseline known.txt -- ctest

Exit status: 0 analysed, 1 the gate failed, 2 wrong usage or an unreadable input.)";

std::string main_footer() {
  std::string text = "Subcommands (each has its own --help):\n";
  for (const Subcommand& subcommand : kSubcommands) {
    text +=
        "  " + std::string(subcommand.name) + std::string(12 - subcommand.name.size(), ' ') + subcommand.purpose + '\n';
  }
  return text + kExamples;
}

/// Declares the options of one heading of the help.
class Section {
 public:
  Section(CLI::App& app, const char* heading) : app_(app), heading_(heading) {}

  using Setter = std::function<void(const std::string&)>;

  /// May be repeated; `set` gets each value.
  void each(const char* names, const char* form, const char* help, const Setter& set) {
    const auto set_all = [set](const CLI::results_t& values) {
      for (const std::string& value : values) set(value);
      return true;
    };
    app_.add_option(names, set_all, help)->group(heading_)->option_text(form)->take_all();
  }
  void text(const char* names, const char* form, const char* help, std::string& value) {
    each(names, form, help, [&value](const std::string& given) { value = given; });
  }
  void list(const char* names, const char* form, const char* help, std::vector<std::string>& values) {
    each(names, form, help, [&values](const std::string& given) { values.push_back(given); });
  }
  void flag(const char* names, const char* help, const std::function<void()>& set) {
    app_.add_flag_callback(names, set, help)->group(heading_);
  }

 private:
  CLI::App& app_;
  const char* heading_;
};

std::uint32_t parse_count(const std::string& text) {
  return static_cast<std::uint32_t>(std::min<Address>(parse_address(text), UINT32_MAX));
}

void add_output_options(CLI::App& app, Arguments& arguments, bool reports) {
  Section output(app, "Output");
  output.text("--format", "FORMAT",
              reports ? "text (the default), json, markdown, junit, sarif or html" : "text or json", arguments.format);
  output.flag("--json", "The same as --format json", [&] { arguments.format = "json"; });
  output.text("-o,--output", "FILE", "Write to this file", arguments.output);
  output.text("--color", "WHEN", "auto (the default), always or never; NO_COLOR is honoured", arguments.color);
  if (!reports) return;
  output.flag("--all", "Every thread or core, with equal stacks folded together", [&] { arguments.all = true; });
  output.flag("-v,--verbose", "List the inputs and what became of each", [&] { arguments.verbose = true; });
}

void add_detail_options(CLI::App& app, Options& options) {
  DetailOptions& detail = options.detail;
  Section section(app, "Detail");
  section.text("--thread", "TID", "Focus on this thread", detail.thread);
  section.text("--core", "NAME", "Focus on this AI core, such as aiv43", detail.core);
  section.each("--frame", "N", "Show this frame of the focus",
               [&](const std::string& text) { detail.frame = parse_count(text); });
  section.flag("--registers", "Show the registers of the focus", [&] { detail.registers = true; });
  section.flag("--locals", "Show the arguments and variables of your frame, or of --frame",
               [&] { detail.locals = true; });
  section.each("--memory", "SPACE:ADDR:LEN", "Show memory of host, gm, ub, l1, l0a, l0b, l0c or dcache",
               [&](const std::string& text) { detail.memory.push_back(parse_memory_request(text)); });
  section.text("--as", "TYPE", "Show --memory as hex, f16, bf16, f32, i8 to i64 or u8 to u64", detail.memory_as);
}

void add_tensor_options(CLI::App& app, TensorOptions& tensors) {
  Section section(app, "Tensors");
  section.flag("--tensors", "Scan all of an NPU core's tensors, however large", [&] { tensors.scan_all = true; });
  section.each("--dtype", "[INDEX=]TYPE", "The element type, which an NPU core does not record",
               [&](const std::string& text) { tensors.dtypes.push_back(parse_dtype_choice(text)); });
  section.text("--export", "DIR", "Write the tensors as .npy files", tensors.export_directory);
}

void add_search_options(CLI::App& app, SearchOptions& search) {
  Section section(app, "Finding binaries and sources");
  section.text("--sysroot", "DIR", "A copy of the crashed machine's or container's files", search.sysroot);
  section.list("--search", "DIR", "Also look here for libraries, debug files and sources", search.directories);
  section.each("--source-map", "OLD=NEW", "Sources that were compiled under OLD are under NEW",
               [&](const std::string& text) { search.source_map.push_back(parse_source_mapping(text)); });
  section.flag("--debuginfod", "Download what is missing from DEBUGINFOD_URLS", [&] { search.debuginfod = true; });
  section.list("--user-code", "GLOB", "Treat these sources or modules as yours", search.user_code);
  section.list("--library-code", "GLOB", "Never blame these sources or modules", search.library_code);
  section.flag("--no-cache", "Neither read nor write the cache of looked-up addresses",
               [&] { search.cache_directory.clear(); });
}

void add_reading_options(CLI::App& app, Arguments& arguments) {
  Section section(app, "Reading");
  section.flag("--npu", "The cores are NPU cores; a host core is an error", [&] { arguments.options.npu_only = true; });
  section.each("-j,--jobs", "N", "Read N inputs at a time (default: one for each processor)",
               [&](const std::string& text) { arguments.jobs = parse_count(text); });
}

void add_gate_options(CLI::App& app, Arguments& arguments) {
  Section section(app, "The CI gate");
  section.list("--fail-on", "WHAT", "Exit 1 on: any, new, a finding id, stop reason, signature id or glob",
               arguments.fail_on);
  section.text("--baseline", "FILE", "The known signatures", arguments.baseline);
  section.flag("--update-baseline", "Add this run's signatures to the baseline",
               [&] { arguments.update_baseline = true; });
}

void add_run_options(CLI::App& app, Arguments& arguments) {
  Section section(app, "Running");
  section.each("--timeout", "SECONDS", "Take a snapshot of the command after this long, and end it",
               [&](const std::string& text) {
                 char* end = nullptr;
                 arguments.timeout_seconds = std::strtod(text.c_str(), &end);
                 if (*end != '\0' || !(*arguments.timeout_seconds > 0 && *arguments.timeout_seconds < 1e9)) {
                   throw Error("--timeout takes a positive number of seconds, not '" + text + "'");
                 }
               });
  section.text("--artifacts", "DIR", "Keep cores, dumps and logs here", arguments.artifacts);
  section.flag("--no-trace", "Do not use ptrace, which disturbs LeakSanitizer and debuggers",
               [&] { arguments.trace = false; });
}

void add_options(CLI::App& app, Arguments& arguments) {
  const Command command = arguments.command;
  const bool reports = command == Command::triage || command == Command::run;
  const bool reads = reports || command == Command::shell;
  if (command == Command::run) add_run_options(app, arguments);
  if (command == Command::symbolize)
    Section(app, "Options")
        .text("--kernel", "NAME", "Look in the image that holds this kernel; \"host\" for the host code",
              arguments.kernel);
  if (command == Command::bundle) {
    Section(app, "Options").text("-o,--output", "FILE", "The bundle to write, such as crash.tar.zst", arguments.output);
  } else if (command == Command::shell) {
    Section section(app, "Options");
    section.list("-c,--core", "FILE", "One more input, as gdb and msDebug name a core", arguments.operands);
    section.text("--color", "WHEN", "auto (the default), always or never", arguments.color);
  } else {
    add_output_options(app, arguments, reports);
  }
  if (reports) add_detail_options(app, arguments.options);
  if (reads) add_tensor_options(app, arguments.options.tensors);
  if (command != Command::explain) add_search_options(app, arguments.options.search);
  if (reports) add_gate_options(app, arguments);
  if (reads) add_reading_options(app, arguments);
}

void check(const Arguments& arguments, const Subcommand& subcommand, const std::string& program) {
  if (arguments.operands.size() < (arguments.command == Command::symbolize ? 2U : 1U) &&
      arguments.command != Command::doctor) {
    throw Error("usage: " + program + " [OPTIONS] " + (arguments.command == Command::run ? "-- " : "") +
                subcommand.operands + "...; see " + program + " --help");
  }
  if (arguments.color != "auto" && arguments.color != "always" && arguments.color != "never") {
    throw Error("--color takes auto, always or never, not '" + arguments.color + "'");
  }
  if (!arguments.options.detail.memory_as.empty() && arguments.options.detail.memory.empty()) {
    throw Error("--as says how to show --memory, which is missing");
  }
}

/// CLI11 takes its words last first. A bare --color means "always", as it does for ls and grep.
std::vector<std::string> words_for_parser(std::vector<std::string> words) {
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    const bool valued = word + 1 != words.end() && (word[1] == "auto" || word[1] == "always" || word[1] == "never");
    if (*word == "--color" && !valued) *word = "--color=always";
  }
  return {words.rbegin(), words.rend()};
}

}  // namespace

std::optional<Arguments> parse_arguments(int argc, char** argv) {
  const auto* found = std::ranges::find(kSubcommands, argc > 1 ? argv[1] : "", &Subcommand::name);
  const bool plain = found == kSubcommands.end();
  const Subcommand& subcommand = plain ? kTriage : *found;
  const std::string program = plain ? "coretriage" : "coretriage " + std::string(subcommand.name);

  Arguments arguments{.command = subcommand.command};
  arguments.options.search.cache_directory = default_cache_directory();
  CLI::App app(subcommand.purpose, program);
  app.set_version_flag("--version", "coretriage " + std::string(version()));
  app.get_formatter()->column_width(28);
  if (plain) app.footer(main_footer());
  add_options(app, arguments);
  // Operands are collected as leftovers: CLI11 would split "[a,b]", and costs time for each of 10,000 names.
  app.allow_extras();
  if (arguments.command == Command::run) app.prefix_command();
  try {
    app.parse(words_for_parser({argv + (plain ? 1 : 2), argv + argc}));
  } catch (const CLI::CallForHelp&) {
    std::string help = app.help();
    help.insert(help.find("[OPTIONS]") + 9, std::string(arguments.command == Command::run ? " -- " : " ") +
                                                subcommand.operands + "...\n\n" + subcommand.operands_help + '.');
    std::cout << help;
    return std::nullopt;
  } catch (const CLI::CallForVersion& answer) {
    std::cout << answer.what() << '\n';
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Error(std::string(error.what()) + "; see " + program + " --help");
  }
  bool literal = false;
  for (std::string& word : app.remaining()) {
    if (!literal && word == "--") {
      literal = true;
      continue;
    }
    if (!literal && word.size() > 1 && word.starts_with('-'))
      throw Error("no option " + word + "; see " + program + " --help");
    literal = literal || arguments.command == Command::run;
    arguments.operands.push_back(std::move(word));
  }
  arguments.options.output = arguments.output;
  check(arguments, subcommand, program);
  return arguments;
}

}  // namespace coretriage::cli
