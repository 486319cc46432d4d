#include "logs/device/runtime_scanner.h"

#include <utility>

#include "logs/device/failure_list.h"
#include "logs/device/failure_tracker.h"
#include "logs/device/message_assembler.h"
#include "logs/device/statement.h"

namespace coretriage::logs {
namespace {

// Wrapping can break any one trigger and spread a message over a dozen lines, so its neighbours are read too.
constexpr std::size_t kLinesAround = 24;

class RuntimeScanner final : public Scanner {
 public:
  explicit RuntimeScanner(symbols::Symbolizer& symbolizer) : symbolizer_(symbolizer) {}

  [[nodiscard]] std::vector<std::string_view> triggers() const override { return statement_triggers(); }
  [[nodiscard]] std::size_t lead_in() const override { return kLinesAround; }
  [[nodiscard]] std::size_t follow_on() const override { return kLinesAround; }

  bool read(const Line& line) override {
    assembler_.add(line);
    return false;
  }

  [[nodiscard]] std::vector<Crash> finish() override {
    assembler_.flush();
    tracker_.finish();
    return failures_.finish(symbolizer_);
  }

 private:
  void take(Message message) {
    if (auto statement = interpret(std::move(message))) tracker_.add(std::move(*statement));
  }

  symbols::Symbolizer& symbolizer_;
  FailureList failures_;
  FailureTracker tracker_{failures_};
  MessageAssembler assembler_{[this](Message message) { take(std::move(message)); }};
};

}  // namespace

std::unique_ptr<Scanner> make_runtime_scanner(symbols::Symbolizer& symbolizer) {
  return std::make_unique<RuntimeScanner>(symbolizer);
}

}  // namespace coretriage::logs
