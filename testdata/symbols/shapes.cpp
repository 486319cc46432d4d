// Code in the shapes that symbolizers get wrong: namespaces, templates, lambdas, local classes and inlining.
volatile int sink;

namespace geometry {
namespace {
inline __attribute__((always_inline)) int cell(const volatile int* row, int column) { return row[column]; }
}  // namespace

template <class T>
struct Grid {
  const T* cells;
  __attribute__((always_inline)) T corner() const { return cell(cells, 3) + sink; }
};

__attribute__((noinline)) int measure(const int* cells) {
  const Grid<int> grid{cells};
  return grid.corner() * sink;
}
}  // namespace geometry

__attribute__((noinline)) int last(int value) { return sink = value; }
__attribute__((noinline)) int middle(int value) { return last(value + sink); }
__attribute__((noinline)) int first(int value) { return middle(value * sink); }

int main(int argc, char**) {
  struct Local {
    __attribute__((noinline)) static int twice(int value) { return value * sink * 2; }
  };
  const auto shift = [&](int value) __attribute__((noinline)) { return (value + argc) << sink; };
  const int cells[4] = {argc};
  sink = first(geometry::measure(cells)) + Local::twice(argc) + shift(sink);
}
