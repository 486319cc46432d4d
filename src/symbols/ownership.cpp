#include "symbols/ownership.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>

#include "model/names.h"
#include "model/text.h"

namespace coretriage::symbols {
namespace {

/// Debian and Ubuntu record glibc's sources as "./stdlib/abort.c", and gdb prints no module for such a frame.
bool is_glibc_source(std::string_view file) {
  return starts_with_any(file, {"./assert/", "./csu/", "./debug/", "./elf/", "./libio/", "./malloc/", "./nptl/",
                                "./signal/", "./stdio-common/", "./stdlib/", "./string/", "../csu/"}) &&
         (file.ends_with(".c") || file.ends_with(".h"));
}

Origin origin_of_source(std::string_view file) {
  const std::string_view name = base_name(file);
  if (contains_any(file, {"/tikcpp/", "/tikcfw/", "/asc/impl/", "/asc/include/", "/ccec_compiler/",
                          "/bisheng_compiler/", "/opp/built-in/"}) ||
      starts_with_any(name, {"kernel_operator_", "inner_kernel_operator_"}) ||
      is_any_of(name, {"kernel_operator.h", "kernel_event.h", "kernel_common.h"})) {
    return Origin::cann;
  }
  if (contains(file, "/auto_gen/") || name.starts_with("auto_gen_")) return Origin::generated;
  // The operator build copies the user's sources into kernel_meta too; only the wrapper beside them is generated.
  if (contains(file, "/kernel_meta") && name.ends_with("_kernel.cpp")) return Origin::generated;
  // Custom operators are installed inside the toolkit.
  if (contains_any(file, {"/ascend-toolkit/", "/Ascend/cann"}) && !contains(file, "/vendors/")) return Origin::cann;
  if (contains_any(file, {"/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/gcc-cross/", "/lib/clang/", "/sysdeps/",
                          "/libstdc++-v3/", "/libgcc/", "/libsanitizer/", "/compiler-rt/", "-linux-gnu/include/",
                          "/usr/src/debug/glibc", "/build/glibc-"})) {
    return Origin::system;
  }
  if (contains_any(file, {"/site-packages/", "/dist-packages/", "/usr/local/include/", "/include/pybind11/"})) {
    return Origin::library;
  }
  return contains(file, "/lib/python3") || file.starts_with("<frozen ") ? Origin::library : Origin::unknown;
}

/// "libc" for libc.so.6 and for libc-2.28.so.
std::string_view library_stem(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find('.'));
  const std::size_t dash = stem.rfind('-');
  const bool versioned = dash != std::string_view::npos && stem.find_first_of("0123456789", dash) == dash + 1;
  return versioned ? stem.substr(0, dash) : stem;
}

bool is_system_library(std::string_view name) {
  return starts_with_any(name, {"ld-linux", "ld-musl", "linux-vdso", "[vdso]", "libclang_rt.", "libnss_"}) ||
         (contains(name, ".so") &&
          is_any_of(library_stem(name), {"ld", "libc", "libm", "libdl", "librt", "libpthread", "libstdc++", "libgcc_s",
                                         "libc++", "libc++abi", "libunwind", "libgomp", "libomp", "libatomic",
                                         "libasan", "libtsan", "libffi", "libubsan"}));
}

bool is_cann_library(std::string_view path) {
  const std::string_view name = base_name(path);
  if (contains(path, "/vendors/") || !contains(name, ".so")) return false;
  return starts_with_any(name, {"libascendcl.", "libacl_", "libge_", "libopapi.", "libopapi_", "libnnopbase.",
                                "libhccl.", "libhccl_", "libascend_hal.", "libruntime.", "libruntime_"}) ||
         contains_any(path, {"/ascend-toolkit/", "/Ascend/cann", "/Ascend/latest/", "/Ascend/driver/", "/Ascend/nnae/",
                             "/Ascend/nnrt/", "/Ascend/nnal/"});
}

bool is_interpreter(std::string_view path) {
  const std::string_view name = base_name(path);
  return starts_with_any(name, {"libpython3", "libpython2", "python3.", "python2."}) ||
         is_any_of(name, {"python", "python3"}) || contains(path, "/lib-dynload/");
}

/// What the path says whatever the debug information may hold: none of these is ever the user's.
Origin origin_of_module(std::string_view path) {
  if (is_system_library(base_name(path))) return Origin::system;
  if (is_cann_library(path)) return Origin::cann;
  return is_interpreter(path) ? Origin::interpreter : Origin::unknown;
}

/// Put there by a package manager. The user's own code is installed there too, but then it is built with -g.
bool is_installed(std::string_view path) {
  return starts_with_any(path, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"}) ||
         contains_any(path, {"/site-packages/", "/dist-packages/", "-linux-gnu/lib", "conda/lib/", "conda3/lib/"}) ||
         (contains(path, "/envs/") && contains(path, "/lib/lib"));
}

/// The C and C++ run time, when it is linked into the program and only a name tells it from the user's code.
bool is_runtime_function(std::string_view function) {
  if (starts_with_any(function, {"std::", "__", "_IO_", "_Unwind_", "_dl_", "_int_", "_nl_", "pthread_", "operator new",
                                 "operator delete"})) {
    return true;
  }
  return is_any_of(libc_name(function), {"_start",
                                         "abort",
                                         "raise",
                                         "kill",
                                         "exit",
                                         "_exit",
                                         "start_thread",
                                         "thread_start",
                                         "clone",
                                         "clone3",
                                         "syscall",
                                         "call_fini",
                                         "call_init",
                                         "execute_native_thread_routine",
                                         "malloc",
                                         "calloc",
                                         "realloc",
                                         "free",
                                         "sysmalloc",
                                         "malloc_printerr",
                                         "malloc_consolidate",
                                         "unlink_chunk",
                                         "munmap_chunk",
                                         "tcache_get",
                                         "memcpy",
                                         "memmove",
                                         "memset",
                                         "memcmp",
                                         "memchr",
                                         "strlen",
                                         "strnlen",
                                         "strcpy",
                                         "strncpy",
                                         "stpcpy",
                                         "strcat",
                                         "strcmp",
                                         "strncmp",
                                         "strchr",
                                         "strchrnul",
                                         "strrchr",
                                         "strstr",
                                         "strdup",
                                         "strtol",
                                         "strtod",
                                         "atoi",
                                         "printf",
                                         "fprintf",
                                         "sprintf",
                                         "snprintf",
                                         "vprintf",
                                         "vfprintf",
                                         "vsprintf",
                                         "vsnprintf",
                                         "buffered_vfprintf",
                                         "printf_positional",
                                         "puts",
                                         "fputs",
                                         "fgets",
                                         "fread",
                                         "fwrite",
                                         "fflush",
                                         "fclose",
                                         "read",
                                         "write",
                                         "poll",
                                         "select",
                                         "pause",
                                         "sleep",
                                         "usleep",
                                         "nanosleep",
                                         "clock_nanosleep",
                                         "clock_gettime",
                                         "qsort",
                                         "qsort_r",
                                         "msort_with_tmp"});
}

Origin origin_of_frame(const Frame& frame) {
  if (frame.signal_trampoline) return Origin::system;
  if (const Origin origin = origin_of_module(frame.module); origin != Origin::unknown) return origin;
  if (!frame.file.empty()) {
    // Other distributions record the bare name of the file.
    const bool bare_name = !contains(frame.file, "/") && frame.file.ends_with(".c");
    if (frame.module.empty() && (is_glibc_source(frame.file) || (bare_name && is_runtime_function(frame.function)))) {
      return Origin::system;
    }
    if (const Origin origin = origin_of_source(frame.file); origin != Origin::unknown) return origin;
    // Distributions strip the build directory from the paths in their debug files.
    const bool packaged =
        is_installed(frame.module) && (!frame.file.starts_with('/') || frame.file.starts_with("/usr/src/"));
    return packaged ? Origin::library : Origin::user;
  }
  if (is_runtime_function(frame.function)) return Origin::system;
  if (starts_with_any(frame.function, {"AscendC::", "__cce_scalar::"})) return Origin::cann;
  if (is_installed(frame.module)) return Origin::library;
  return frame.function.empty() && frame.module.empty() ? Origin::unknown : Origin::user;
}

bool matches_any_glob(const std::vector<std::string>& globs, const Frame& frame) {
  const auto matches = [](const std::string& glob, const std::string& path) {
    // A relative glob may start at any folder, so "third_party/*" and "libfoo.so" mean what they seem to.
    return !path.empty() && (matches_glob(glob, path) || matches_glob("*/" + glob, path));
  };
  return std::ranges::any_of(
      globs, [&](const std::string& glob) { return matches(glob, frame.file) || matches(glob, frame.module); });
}

/// Run-time code has many more names than a list can hold. In a static program whose own code has source files,
/// whatever the run time calls without one is taken for more of it.
void claim_runtime_internals(std::vector<Frame>& frames) {
  const auto own = std::ranges::find_if(frames, [](const Frame& frame) { return frame.user() && !frame.file.empty(); });
  if (own == frames.end()) return;
  bool under_runtime = false;
  for (auto frame = std::make_reverse_iterator(own); frame != frames.rend(); ++frame) {
    if (frame->module != own->module || !frame->file.empty() || frame->signal_trampoline) return;
    if (under_runtime && frame->user()) frame->origin = Origin::system;
    under_runtime = frame->origin == Origin::system;
  }
}

/// Thousands of threads run the same few functions.
Origin remembered_origin(const Frame& frame) {
  constexpr std::size_t kMaxRemembered = 10'000;
  thread_local std::map<std::tuple<std::string, std::string, std::string, bool>, Origin, std::less<>> origins;
  const auto key = std::tie(frame.function, frame.file, frame.module, frame.signal_trampoline);
  if (const auto found = origins.find(key); found != origins.end()) return found->second;
  if (origins.size() == kMaxRemembered) origins.clear();
  return origins.emplace(key, origin_of_frame(frame)).first->second;
}

}  // namespace

void assign_origins(std::vector<Frame>& frames, const SearchOptions& options) {
  for (Frame& frame : frames) {
    if (frame.origin == Origin::unknown) frame.origin = remembered_origin(frame);
  }
  claim_runtime_internals(frames);
  for (Frame& frame : frames) {
    if (matches_any_glob(options.user_code, frame)) {
      frame.origin = Origin::user;
    } else if (frame.user() && matches_any_glob(options.library_code, frame)) {
      frame.origin = Origin::library;
    }
  }
}

}  // namespace coretriage::symbols
