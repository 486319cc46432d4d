#include "fuzz/cache_target.h"

#include <filesystem>

#include "cli/demo.h"
#include "coretriage/triage.h"
#include "fuzz/seeds.h"
#include "symbols/symbolizer.h"

namespace coretriage::test {

CacheScene::CacheScene() {
  (void)ask_everything();
  for (const auto& file : std::filesystem::directory_iterator(folder_.path())) {
    symbols::Answers answers = symbols::Cache::decode(read_file(file.path()));
    owners_[file.path()] = answers.at("");
    answers.erase("");
    sound_answers_.merge(answers);
  }
}

std::string CacheScene::sound_body() const {
  return symbols::Cache::encode(sound_answers_).substr(symbols::content_hash("").size());
}

Report CacheScene::read_with(std::string_view body) const {
  (void)symbols::Cache::decode(body);
  symbols::Answers answers = symbols::Cache::decode(symbols::content_hash(body) + std::string(body));
  for (const auto& [path, owner] : owners_) {
    answers[""] = owner;
    write_file(path, symbols::Cache::encode(answers));
  }
  return ask_everything();
}

Report CacheScene::ask_everything() const {
  static const io::Blob kKernel = io::Blob::copy(io::as_bytes(demo_kernel_bytes()));
  const SearchOptions search{.cache_directory = folder_.path()};
  io::Files files;
  symbols::Symbolizer symbolizer(files, search);
  const auto kernel = symbolizer.open("kernel", kKernel);
  (void)kernel->frames_at(8);
  (void)kernel->function_at(8);
  (void)kernel->object_at(8);
  (void)kernel->find_symbol("scale_custom");
  (void)kernel->call_target(8);
  (void)kernel->tail_calls(0, 8);
  symbolizer.save_cache();
  return Triage({demo_core()}, {.search = search}).run();
}

}  // namespace coretriage::test
