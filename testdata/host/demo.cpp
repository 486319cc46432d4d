// Prints a model's layers before they have been named, and crashes inside printf.
#include <cstdio>
#include <cstring>

struct Layer {
  const char* name;
  unsigned long bytes;
};

[[gnu::noinline]] void print_layers(const Layer* layers, int count) {
  for (int index = 0; index < count; ++index) {
    std::printf("%3d %-20s %10lu bytes\n", index, layers[index].name, layers[index].bytes);
  }
}

int main() {
  Layer layers[4];
  std::memset(layers, 0xcd, sizeof layers);
  print_layers(layers, 4);
}
