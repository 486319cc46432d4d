#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace coretriage::test {

std::string source_path(std::string_view relative);
std::string build_path(std::string_view relative);
/// A path under ../shared/samples, which is not part of the project.
std::string sample_path(std::string_view relative);

/// A fresh folder for the running test, removed when the test program ends.
std::string scratch_path(std::string_view relative = {});
std::string read_file(const std::string& path);
/// Makes the folders too. Returns `path`.
std::string write_file(const std::string& path, std::string_view content);

}  // namespace coretriage::test

#define SKIP_WITHOUT_SAMPLES() \
  if (!std::filesystem::exists(::coretriage::test::sample_path(""))) GTEST_SKIP() << "../shared/samples is absent"
