#include "support/paths.h"

#include <fstream>
#include <sstream>

#include "io/temporary.h"

namespace coretriage::test {
namespace fs = std::filesystem;

std::string source_path(std::string_view relative) { return fs::path(SOURCE_DIR) / relative; }

std::string build_path(std::string_view relative) { return fs::path(BUILD_DIR) / relative; }

std::string sample_path(std::string_view relative) {
  return fs::path(SOURCE_DIR).parent_path() / "shared/samples" / relative;
}

std::string scratch_path(std::string_view relative) {
  static const io::TemporaryDirectory kRoot;
  const auto* test = testing::UnitTest::GetInstance()->current_test_info();
  fs::path folder = kRoot.path();
  if (test != nullptr) folder = folder / test->test_suite_name() / test->name();
  fs::create_directories(folder);
  return relative.empty() ? folder : folder / relative;
}

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

std::string write_file(const std::string& path, std::string_view content) {
  fs::create_directories(fs::path(path).parent_path());
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

}  // namespace coretriage::test
