#include <coretriage/triage.h>

#include <iostream>

int main(int argc, char** argv) {
  const coretriage::Report report = coretriage::Triage({argv + 1, argv + argc}).run();
  for (const coretriage::Crash& crash : report.crashes) std::cout << crash.signature.text << '\n';
  for (const coretriage::InputError& error : report.errors) std::cerr << error.source << ": " << error.message << '\n';
  return report.errors.empty() ? 0 : 2;
}
