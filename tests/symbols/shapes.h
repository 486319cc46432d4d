#pragma once

#include <gmock/gmock.h>

#include "support/command.h"
#include "support/paths.h"
#include "symbols/symbolizer.h"

namespace coretriage::test {

inline constexpr const char* kMeasure = "_ZN8geometry7measureEPKi";

/// Builds testdata/symbols/shapes.cpp as `app` in the scratch folder.
inline void build_shapes(const std::string& compiler) {
  must(compiler + " " + shell_quoted(source_path("testdata/symbols/shapes.cpp")) + " -o app");
}

struct Lookup {
  explicit Lookup(SearchOptions options = {}, const std::string& name = "app")
      : symbolizer(files, std::move(options)), binary(symbolizer.open(scratch_path(name))) {}

  /// The longest inlined chain in `geometry::measure`.
  [[nodiscard]] std::vector<Frame> deepest_frames() const {
    std::vector<Frame> deepest;
    const auto measure = binary->find_symbol(kMeasure);
    for (Address offset = 0; measure && offset < measure->size; ++offset) {
      const auto& frames = binary->frames_at(measure->address + offset);
      if (frames.size() > deepest.size()) deepest = frames;
    }
    return deepest;
  }

  io::Files files;
  symbols::Symbolizer symbolizer;
  std::shared_ptr<symbols::Binary> binary;
};

inline void expect_inlined_chain(const Lookup& lookup) {
  const std::vector<Frame> frames = lookup.deepest_frames();
  ASSERT_THAT(function_names(frames), testing::ElementsAre("geometry::(anonymous namespace)::cell",
                                                           "geometry::Grid<int>::corner", "geometry::measure"));
  EXPECT_EQ(frames[0].file, source_path("testdata/symbols/shapes.cpp"));
  EXPECT_EQ(frames[0].line, 6);
  EXPECT_EQ(frames[1].line, 12);
  EXPECT_EQ(frames[2].line, 17);
  EXPECT_THAT(lookup.binary->warnings(), testing::IsEmpty());
}

}  // namespace coretriage::test
