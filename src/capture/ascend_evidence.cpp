#include "capture/ascend_evidence.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "model/text.h"

namespace coretriage::capture {
namespace {

/// Exception dumps end in a time stamp. Kernels and their `.json` files are found beside the evidence anyway.
bool is_named_like_evidence(std::string_view path) {
  constexpr std::size_t kMinStampDigits = 14;
  const std::string_view ending = path.substr(path.rfind('.') + 1);
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  return is_any_of(ending, {"core", "log"}) ||
         (ending.size() >= kMinStampDigits && std::ranges::all_of(ending, is_digit));
}

std::map<std::string, io::FileStatus> evidence_in(const std::vector<std::string>& folders) {
  namespace fs = std::filesystem;
  const io::Files files;
  std::map<std::string, io::FileStatus> found;
  for (const std::string& folder : folders) {
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error), end;
         entry != end; entry.increment(error)) {
      const std::string path = entry->path().lexically_normal();
      if (is_named_like_evidence(path) && files.is_file(path)) found[path] = files.status(path);
    }
  }
  return found;
}

}  // namespace

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

AscendEvidence::AscendEvidence(const std::string& run_folder) {
  if (environment_value("ASCEND_DUMP_SCENE").empty())
    environment_.push_back("ASCEND_DUMP_SCENE=" + std::string(kCoreDumpScene));
  for (const auto& [variable, name] :
       {std::pair{"ASCEND_DUMP_PATH", "/ascend-dump"}, std::pair{"ASCEND_PROCESS_LOG_PATH", "/ascend-log"}}) {
    if (std::string chosen = environment_value(variable); !chosen.empty()) {
      user_folders_.push_back(std::move(chosen));
      continue;
    }
    const std::string& folder = own_folders_.emplace_back(run_folder + name);
    mkdir(folder.c_str(), 0777);
    // Absolute, since the command may change its directory.
    environment_.push_back(std::string(variable) + "=" + std::filesystem::absolute(folder).lexically_normal().string());
  }
  before_ = evidence_in(user_folders_);
}

std::vector<std::string> AscendEvidence::collect() const {
  std::vector<std::string> inputs;
  for (const std::string& folder : own_folders_) {
    if (rmdir(folder.c_str()) != 0 && errno != ENOENT) inputs.push_back(folder);
  }
  for (const auto& [path, now] : evidence_in(user_folders_)) {
    const auto earlier = before_.find(path);
    // Each process starts its own log, so one that has merely grown belongs to an older process.
    const bool fresh = earlier == before_.end() || (earlier->second.identity != now.identity &&
                                                    (!path.ends_with(".log") || now.size <= earlier->second.size));
    if (fresh) inputs.push_back(path);
  }
  return inputs;
}

}  // namespace coretriage::capture
