#include "symbols/symbolizer.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "model/names.h"
#include "model/text.h"
#include "shapes.h"

namespace coretriage::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;

class SymbolizerBuilds : public testing::TestWithParam<std::string> {};

TEST_P(SymbolizerBuilds, AgreesWithLlvmAtEveryByteOfAFunction) {
  build_shapes(GetParam());
  Lookup lookup;
  const auto measure = lookup.binary->find_symbol(kMeasure);
  ASSERT_TRUE(measure);
  std::string addresses;
  for (Address offset = 0; offset < measure->size; ++offset) addresses += " " + hex(measure->address + offset);
  const auto oracle =
      nlohmann::json::parse(must("llvm-symbolizer --output-style=JSON --functions=short -e app" + addresses));

  std::size_t deepest = 0;
  for (Address offset = 0; offset < measure->size; ++offset) {
    const std::vector<Frame>& frames = lookup.binary->frames_at(measure->address + offset);
    const auto& expected = oracle.at(offset).at("Symbol");
    ASSERT_EQ(frames.size(), expected.size()) << offset;
    for (std::size_t i = 0; i < frames.size(); ++i) {
      EXPECT_EQ(unqualified(frames[i].function), expected[i]["FunctionName"].get<std::string>());
      EXPECT_EQ(frames[i].inlined, i + 1 < frames.size());
      // Of several rows at one address LLVM takes the last, and gdb the last statement.
      if (i > 0 || contains(GetParam(), "-O0")) {
        EXPECT_EQ(frames[i].line, expected[i]["Line"]) << offset;
      }
    }
    deepest = std::max(deepest, frames.size());
  }
  EXPECT_EQ(deepest, 3);
  expect_inlined_chain(lookup);
}

INSTANTIATE_TEST_SUITE_P(Compilers, SymbolizerBuilds,
                         testing::Values("g++ -g -O0", "g++ -g -O2", "g++ -g -O2 -gz=zlib-gnu", "g++ -gdwarf-4 -O2 -gz",
                                         "g++ -g -O2 -flto -gz", "clang++ -g -O0", "clang++ -g -O2 -gz",
                                         "clang++ -gdwarf-4 -O2"));

TEST(Symbolizer, QualifiesLambdasAndLocalClasses) {
  build_shapes("g++ -g -O0");
  Lookup lookup;
  std::vector<std::string> names;
  for (const symbols::Symbol& symbol : lookup.binary->symbols()) {
    if (symbol.name.starts_with("_ZZ4main")) names.push_back(lookup.binary->frames_at(symbol.address).back().function);
  }
  EXPECT_THAT(names, ElementsAre("main::Local::twice", "main::{lambda}::operator()"));
}

TEST(Symbolizer, GivesSymbolsWithoutDebugInformationAndNothingBetweenThem) {
  build_shapes("g++ -O2");
  Lookup lookup;
  const auto measure = lookup.binary->find_symbol(kMeasure);
  EXPECT_EQ(lookup.binary->frames_at(measure->address + 1), std::vector{Frame{.function = "geometry::measure"}});
  EXPECT_EQ(lookup.binary->frames_at(0x10), std::vector<Frame>(1));
  EXPECT_FALSE(lookup.binary->has_debug_info());
}

TEST(Symbolizer, GivesMergedCodeTheLineBeforeItAndSaysSo) {
  write_file(scratch_path("merged.c"), R"(volatile int sink;
    int pick(int* a, int* b, int which) {
      if (which) { sink = 1; return *a; }
      sink = 2; sink = 3; return *b;
    }
    int main(void) {})");
  must("clang -g -O2 merged.c -o app");
  const Lookup lookup;
  const auto pick = lookup.binary->find_symbol("pick");
  std::size_t near = 0;
  for (Address offset = 0; offset < pick->size; ++offset) {
    const Frame& frame = lookup.binary->frames_at(pick->address + offset).front();
    EXPECT_THAT(frame.line, testing::AllOf(testing::Ge(2), testing::Le(5)));
    near += frame.line_is_near ? 1 : 0;
  }
  EXPECT_GT(near, 0);
}

TEST(Symbolizer, FindsTheOnlyChainOfTailCalls) {
  for (const char* compiler : {"g++ -g -O2", "g++ -gdwarf-4 -O2", "clang++ -g -O2"}) {
    build_shapes(compiler);
    Lookup lookup;
    const auto address = [&](const char* name) { return lookup.binary->find_symbol(name)->address; };
    std::vector<std::string> callers;
    for (const Address call : lookup.binary->tail_calls(address("_Z5firsti"), address("_Z4lasti"))) {
      callers.push_back(lookup.binary->frames_at(call - 1).back().function);
    }
    EXPECT_THAT(callers, ElementsAre("middle", "first")) << compiler;
    EXPECT_THAT(lookup.binary->tail_calls(address("_Z4lasti"), address("_Z5firsti")), ElementsAre());
  }
}

TEST(Symbolizer, ReadsLibcFromItsCompressedDebugFile) {
  io::Files files;
  symbols::Symbolizer symbolizer(files, {});
  const auto libc = symbolizer.open(std::string(trim(must("gcc -print-file-name=libc.so.6"))));
  if (!libc->has_debug_info()) GTEST_SKIP() << "libc6-dbg is absent";
  // Late units first and early ones after, and then the other way round.
  for (const char* name : {"getpwnam", "abort", "qsort", "pthread_create"}) {
    const Frame frame = libc->frames_at(libc->find_symbol(name)->address).back();
    EXPECT_THAT(frame.function, testing::HasSubstr(name));
    EXPECT_THAT(frame.file, EndsWith(".c"));
    EXPECT_GT(frame.line, 0);
  }
}

}  // namespace
}  // namespace coretriage::test
