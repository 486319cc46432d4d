#include "render/reports.h"

#include <sstream>
#include <type_traits>
#include <utility>

#include "gate/grouping.h"
#include "model/report_fields.h"

namespace coretriage::test {
namespace {

/// Walks the model's own lists of fields, so that a new field is filled without a change here.
class FieldFiller {
 public:
  explicit FieldFiller(std::string text) : text_(std::move(text)) {}

  void operator()(std::string_view /*key*/, auto& value) { fill(value); }
  void always(std::string_view /*key*/, auto& value) { fill(value); }
  void hex(std::string_view /*key*/, auto& value) { fill(value); }
  void derived(std::string_view /*key*/, const auto& /*value*/) {}

  template <class T>
  void fill(T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      value = text_;
    } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(1);
    } else if constexpr (std::is_same_v<T, Number>) {
      value = 1.5;
    } else if constexpr (kIsOptional<T>) {
      fill(value.emplace());
    } else if constexpr (kIsNamed<T>) {
      fill(value.emplace_back(text_, typename T::value_type::second_type{}).second);
    } else if constexpr (kIsList<T>) {
      value.resize(2);
      for (auto& item : value) fill(item);
    } else {
      describe(value, *this);
    }
  }

 private:
  std::string text_;
};

void blame_first_user_frame(Crash& crash, std::vector<std::string> lines_around) {
  crash.user_frame = crash.focus_frames()[*find_user_frame(crash.focus_frames())];
  crash.excerpt = {crash.user_frame->line - 1, std::move(lines_around)};
  crash.sources = {crash.source};
}

}  // namespace

Frame frame_at(std::string function, std::string file, std::uint32_t line, Origin origin, std::string module) {
  return {.pc = 0x1000 + line,
          .function = std::move(function),
          .file = std::move(file),
          .line = line,
          .module = std::move(module),
          .origin = origin};
}

Crash host_crash() {
  const auto in_libc = [](std::string function) {
    return frame_at(std::move(function), "", 0, Origin::system, "/lib/libc.so.6");
  };
  Crash crash{.source = "app.core", .stop_reason = "SIGSEGV", .fault_address = 0, .arch = "x86_64", .focus = "100"};
  crash.threads = {{.name = "100",
                    .stop_reason = "SIGSEGV",
                    .frames = {in_libc("strlen"), in_libc("vfprintf"), in_libc("printf"),
                               frame_at("greet", "/work/app.cpp", 12), frame_at("main", "/work/app.cpp", 20)}}};
  crash.findings = {
      {"bad-string-argument", Confidence::likely, "A bad string reached printf", {"%s got 0x0"}, "Set it."}};
  crash.signature = {"aaaaaaaaaaaa", "SIGSEGV | greet | main"};
  blame_first_user_frame(crash, {"\tvoid greet(char* name) {", "\t\tprintf(\"%s\", name);", "\t}"});
  return crash;
}

Crash npu_crash() {
  const auto in_cann = [](std::string function) {
    return frame_at(std::move(function), "/cann/copy.h", 5, Origin::cann, "add.o");
  };
  const auto in_kernel = [](std::string function, std::uint32_t line) {
    return frame_at(std::move(function), "/ops/add_kernel.cpp", line, Origin::user, "add.o");
  };
  Crash crash{.kind = CrashKind::npu_core,
              .source = "add.core",
              .stop_reason = "MTE_ERROR",
              .chip = "910B",
              .device = 0,
              .kernel = "add_custom",
              .focus = "aiv42"};
  for (int number = 0; number < 48; ++number) {
    Unit core{.name = "aiv" + std::to_string(number), .stop_reason = "Unknown", .raw_pc = 0x1c8, .pc = 0x1c8};
    core.frames = {in_kernel("KernelAdd::Compute", 66), in_kernel("add_custom", 101)};
    if (number >= 42) {
      core.stop_reason = "MTE_ERROR";
      core.pc = 0x1a4;
      core.core.error_bits = {{.name = "mte_bus", .meaning = "the bus refused"}};
      core.frames = {in_cann("CopyImpl"), in_cann("AscendC::DataCopy<half>"), in_cann("AscendC::DataCopy<half>"),
                     in_kernel("KernelAdd::CopyIn", 79), in_kernel("add_custom", 101)};
    }
    crash.cores.push_back(std::move(core));
  }
  crash.findings = {
      {"gm-out-of-bounds", Confidence::likely, "A copy left global memory", {"6 of 48 failed"}, "Check."}};
  crash.signature = {"bbbbbbbbbbbb", "MTE_ERROR mte_bus | KernelAdd::CopyIn | add_custom"};
  blame_first_user_frame(crash, {"  auto x = Alloc();", "  DataCopy(x, xGm, n);", ""});
  return crash;
}

Crash sanitizer_crash(const std::string& source, const std::vector<std::string>& kinds) {
  Crash crash{.kind = CrashKind::sanitizer, .source = source, .stop_reason = kinds.front()};
  for (const std::string& kind : kinds) {
    const bool leak = kind == "memory_leak";
    SanitizerRecord record{kind, leak ? "medium" : "critical", 2, "GM", 0x12c0, 64};
    if (leak) record.total_bytes = 128;
    record.serial = 22;
    record.frames = {frame_at("", "/ops/add.cpp", 18, Origin::user, "")};
    crash.records.push_back(std::move(record));
    crash.counts.emplace_back(kind, 2);
  }
  crash.signature = {source, kinds.front()};
  blame_first_user_frame(crash, {});
  return crash;
}

Report report_of(std::vector<Crash> crashes) {
  Report report{.crashes = std::move(crashes)};
  report.groups = gate::group_crashes(report.crashes);
  for (const Crash& crash : report.crashes) {
    report.inputs.push_back({crash.source, std::string(name_of(crash.kind)), InputStatus::crash});
  }
  return report;
}

Report report_with_every_field(const std::string& text) {
  Report report;
  FieldFiller(text).fill(report);
  return report;
}

std::string rendered(const Report& report, const RenderOptions& options) {
  std::ostringstream out;
  render(report, options, out);
  return out.str();
}

std::string rendered(const Crash& crash, const RenderOptions& options) { return rendered(report_of({crash}), options); }

}  // namespace coretriage::test
