#include <fmt/core.h>

#include <filesystem>

#include "capture/core_pattern.h"
#include "capture/doctor/checks.h"
#include "capture/memory_map.h"
#include "capture/proc.h"
#include "io/files.h"
#include "model/text.h"

namespace coretriage::capture {
namespace {

constexpr std::string_view kSetPattern = "sudo sysctl -w kernel.core_pattern=core.%e.%p";
constexpr std::string_view kUseRun = "coretriage run -- COMMAND";

struct Machine {
  std::string root;

  [[nodiscard]] std::string read(const std::string& path) const {
    return std::string(trim(read_pseudo_file(root + path).value_or("")));
  }
  [[nodiscard]] bool has(const std::string& path) const {
    return io::Files().status(root + path).type != io::FileType::missing;
  }
  [[nodiscard]] bool is_container() const {
    return has("/.dockerenv") || has("/run/.containerenv") || has("/run/systemd/container") ||
           has("/var/run/secrets/kubernetes.io") ||
           contains_any(read("/proc/1/cgroup"), {"docker", "kubepods", "containerd", "lxc"});
  }
};

/// A number of bytes, or nothing for "unlimited".
struct Limit {
  std::optional<std::uint64_t> soft;
  std::optional<std::uint64_t> hard;
};

Limit read_limit(const Machine& machine, std::string_view name) {
  const std::string limits = machine.read("/proc/self/limits");
  for (const std::string_view line : split(limits, '\n')) {
    if (!line.starts_with(name)) continue;
    std::vector<std::string_view> words = split(line.substr(name.size()), ' ');
    std::erase(words, "");
    if (words.size() >= 2) return {parse_number(words[0]), parse_number(words[1])};
  }
  return {};
}

Check check_core_limit(const Machine& machine, const CorePattern& pattern) {
  const Limit limit = read_limit(machine, "Max core file size");
  if (!limit.soft) return {"core-limit", Check::ok, "The core size limit (ulimit -c) is unlimited."};
  Check check{"core-limit", Check::problem, "The core size limit (ulimit -c) is " + byte_size(*limit.soft)};
  if (pattern.has_handler() && !contains_any(pattern.text, {"%c", "systemd-coredump", "apport"})) {
    check.status = Check::note;
    check.message += ", which a core handler is free to ignore.";
  } else {
    check.message += *limit.soft == 0 ? ", so no core is written." : ", so a larger core is cut.";
  }
  const std::string for_container = "docker run --ulimit core=-1";
  if (!limit.hard) {
    check.fix = "ulimit -c unlimited";
    if (machine.is_container()) check.fix += "; or for the whole container: " + for_container;
    return check;
  }
  check.message +=
      fmt::format(" The hard limit of {} keeps `ulimit -c unlimited` from working.", byte_size(*limit.hard));
  check.fix = machine.is_container() ? for_container
                                     : "sudo prlimit --core=unlimited --pid $$; or in a container: " + for_container +
                                           "; or in a systemd unit: LimitCORE=infinity";
  return check;
}

/// The value of a key in systemd-coredump's settings, where the last file wins.
std::string coredump_setting(const Machine& machine, std::string_view key) {
  std::string settings = machine.read("/etc/systemd/coredump.conf");
  const std::string extras = "/etc/systemd/coredump.conf.d/";
  const io::Files files;
  if (files.status(machine.root + extras).type == io::FileType::directory) {
    for (const std::string& name : files.list(machine.root + extras)) {
      if (name.ends_with(".conf")) settings += "\n" + machine.read(extras + name);
    }
  }
  std::string value;
  for (const std::string_view line : split(settings, '\n')) {
    const std::vector<std::string_view> sides = split(line, '=');
    if (sides.size() == 2 && trim(sides[0]) == key) value = trim(sides[1]);
  }
  return value;
}

Check check_systemd(const Machine& machine) {
  if (coredump_setting(machine, "Storage") == "none" || coredump_setting(machine, "ProcessSizeMax") == "0") {
    return {"core-pattern", Check::problem, "Cores go to systemd-coredump, which is set to keep none.",
            "Set Storage=external and remove ProcessSizeMax=0 in /etc/systemd/coredump.conf and coredump.conf.d."};
  }
  return {"core-pattern", Check::ok,
          "Cores go to systemd-coredump, which keeps them in /var/lib/systemd/coredump. coretriage reads them as they "
          "are, and `coredumpctl dump -o app.core` fetches the latest."};
}

Check check_handler(const Machine& machine, const CorePattern& pattern) {
  const std::string_view command = trim(std::string_view(pattern.text).substr(1));
  const std::string program(command.substr(0, command.find(' ')));
  if (machine.is_container()) {
    return {"core-pattern", Check::problem,
            "kernel.core_pattern belongs to this container's host, and hands cores to " + program +
                " there. None appears in the container.",
            fmt::format("{}; or on the host: {}", kUseRun, kSetPattern)};
  }
  if (!machine.has(program)) {
    return {"core-pattern", Check::problem, "kernel.core_pattern hands cores to " + program + ", which does not exist.",
            std::string(kSetPattern)};
  }
  if (contains(program, "systemd-coredump")) return check_systemd(machine);
  if (contains(program, "apport")) {
    return {"core-pattern", Check::ok,
            "Cores go to apport: those of packaged programs into /var/crash/*.crash, which coretriage reads, and "
            "others into /var/lib/apport/coredump."};
  }
  return {"core-pattern", Check::note, "Cores go to " + program + ", which decides whether and where to keep them.",
          "For plain files: " + std::string(kSetPattern)};
}

void check_destination(const Machine& machine, const CorePattern& pattern, std::vector<Check>& checks) {
  if (pattern.has_handler()) {
    checks.push_back(check_handler(machine, pattern));
    return;
  }
  const std::string fix = (machine.is_container() ? "On the host: " : "") + std::string(kSetPattern);
  if (!pattern.writes_files()) {
    checks.push_back({"core-pattern", Check::problem, "kernel.core_pattern is empty, so no core is written.", fix});
    return;
  }
  const bool absolute = pattern.text.starts_with('/');
  Check check{
      "core-pattern", Check::ok,
      fmt::format("kernel.core_pattern sends cores to the file {}{}{}.", pattern.text,
                  pattern.appends_pid ? ".PID" : "", absolute ? "" : " in the crashing process's working directory")};
  if (!pattern.appends_pid && !contains_any(pattern.text, {"%p", "%P", "%t", "%i", "%I"})) {
    check = {check.id, Check::note, check.message + " Each crash overwrites the core of the one before.", fix};
  }
  checks.push_back(std::move(check));

  const std::string folder = directory_of(pattern.text);
  if (contains(folder, "%")) {
    checks.push_back(
        {"core-folder", Check::note, "The kernel does not create " + folder + ": it must exist for each process."});
    return;
  }
  std::error_code gone;
  const std::string here = std::filesystem::current_path(gone);
  checks.push_back(check_folder("core-folder", absolute        ? machine.root + folder
                                               : folder == "." ? here
                                                               : here + "/" + folder));
}

Check check_dump_filter(const Machine& machine) {
  const auto filter = parse_hex(machine.read("/proc/self/coredump_filter")).value_or(kDefaultDumpFilter);
  const std::string opening = "coredump_filter is " + hex(filter);
  const std::string fix = fmt::format("echo {} > /proc/$$/coredump_filter", hex(filter | kDefaultDumpFilter));
  if ((filter & kDumpAnonymousPrivate) == 0) {
    return {"coredump-filter", Check::problem, opening + ", which leaves the stacks and the heap out of a core.", fix};
  }
  if ((filter & (kDumpElfHeaders | kDumpFilePrivate)) == 0) {
    return {"coredump-filter", Check::problem,
            opening + ", which leaves out the build ids that binaries are checked by.", fix};
  }
  return {"coredump-filter", Check::ok, opening + ": a core has the stacks, the heap and the build ids."};
}

}  // namespace

std::vector<Check> check_host_cores(const std::string& root) {
  const Machine machine{root};
  if (!machine.has("/proc/self/limits")) {
    return {{"proc", Check::problem, "/proc is not mounted, so the settings for cores are unknown.",
             "sudo mount -t proc proc /proc"}};
  }
  const CorePattern pattern = CorePattern::read(root + "/proc");
  std::vector<Check> checks{check_core_limit(machine, pattern)};
  if (const auto size = read_limit(machine, "Max file size").soft; size && pattern.writes_files()) {
    checks.push_back({"file-limit", Check::problem, "The file size limit cuts a core at " + byte_size(*size) + ".",
                      "ulimit -f unlimited"});
  }
  check_destination(machine, pattern, checks);
  checks.push_back(check_dump_filter(machine));
  if (const std::string scope = machine.read("/proc/sys/kernel/yama/ptrace_scope"); is_any_of(scope, {"2", "3"})) {
    checks.push_back({"ptrace", Check::note,
                      "kernel.yama.ptrace_scope is " + scope + ", so `coretriage run` cannot write cores itself" +
                          (scope == "2" ? " without CAP_SYS_PTRACE." : ". Only a restart lowers it."),
                      "Set kernel.yama.ptrace_scope = 1 in /etc/sysctl.d, then: sudo sysctl --system"});
  }
  return checks;
}

}  // namespace coretriage::capture
