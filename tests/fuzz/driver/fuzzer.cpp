// One libFuzzer program for every target; tools/fuzz.sh runs it. libFuzzer ignores options with two dashes.
//   fuzzer --list
//   fuzzer --target=NAME --seeds=FOLDER              writes the seeds to FOLDER/seeds
//   fuzzer --target=NAME [--dwarf] [libFuzzer's options and files]

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <span>

#include "fuzz/targets.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

const FuzzTarget* chosen_target = nullptr;

std::optional<std::string> option_value(std::span<char*> arguments, std::string_view prefix) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(prefix)) return std::string(argument.substr(prefix.size()));
  }
  return std::nullopt;
}

void write_seeds(const std::string& folder) {
  int number = 0;
  for (const std::string& seed : chosen_target->seeds(folder)) {
    write_file(folder + "/seeds/" + std::to_string(++number), seed);
  }
}

/// False if there is nothing left to do.
bool prepare(std::span<char*> arguments) {
  if (option_value(arguments, "--list")) {
    for (const FuzzTarget& target : fuzz_targets()) std::cout << target.name << '\n';
    return false;
  }
  chosen_target = &fuzz_target(option_value(arguments, "--target=").value_or("given"));
  if (option_value(arguments, "--dwarf")) trust_fuzzed_dwarf();
  const auto folder = option_value(arguments, "--seeds=");
  if (folder) write_seeds(std::filesystem::absolute(*folder));
  return !folder;
}

}  // namespace
}  // namespace coretriage::test

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  if (!coretriage::test::prepare({*argv, static_cast<std::size_t>(*argc)})) std::exit(0);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  coretriage::test::chosen_target->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
