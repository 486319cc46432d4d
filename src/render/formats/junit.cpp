#include "render/formats/junit.h"

#include <fmt/core.h>

#include <cstddef>
#include <string_view>

#include "render/formats/markup.h"
#include "render/formats/text.h"
#include "render/layout.h"
#include "render/overview.h"
#include "render/wording.h"

namespace coretriage::rendering {
namespace {

class TestSuite {
 public:
  void add_crash(const Incident& incident, const RenderOptions& options) {
    const Crash& crash = *incident.example;
    const Extent extent = options.all ? Extent::all : Extent::screen;
    const std::string report = escape_markup(as_text({crash_article(incident, extent, options)}, {}));
    std::string body;
    if (incident.known()) {
      ++skipped_;
      body = fmt::format("<skipped message=\"known: in the baseline\"/>\n      <system-out>{}</system-out>", report);
    } else {
      ++failures_;
      body = fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", markup_line(fault_of(crash)),
                         markup_line(one_sentence(crash)), report);
    }
    // CI servers follow a test by its name, so it holds nothing but the signature.
    add_case("crash", fmt::format("{} [{}]", crash.signature.text, crash.signature.id), body);
  }

  void add_error(const InputError& error) {
    ++errors_;
    add_case("input", error.source,
             fmt::format(R"(<error type="unreadable" message="{}">{}</error>)", markup_line(error.message),
                         markup_line(error.source + ": " + error.message)));
  }

  void add_case(std::string_view kind, std::string_view name, std::string_view body) {
    ++tests_;
    cases_ +=
        fmt::format("    <testcase classname=\"coretriage.{}\" name=\"{}\" time=\"0\">\n      {}\n    </testcase>\n",
                    kind, markup_line(name), body);
  }

  [[nodiscard]] std::string xml() const {
    const std::string counts =
        fmt::format(R"(name="coretriage" tests="{}" failures="{}" errors="{}" time="0")", tests_, failures_, errors_);
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<testsuites {0}>\n  <testsuite {0} skipped=\"{1}\">\n{2}  </testsuite>\n</testsuites>\n",
        counts, skipped_, cases_);
  }

 private:
  std::string cases_;
  std::size_t tests_ = 0;
  std::size_t failures_ = 0;
  std::size_t errors_ = 0;
  std::size_t skipped_ = 0;
};

}  // namespace

std::string as_junit(const Report& report, const RenderOptions& options) {
  TestSuite suite;
  for (const Incident& incident : incidents_of(report)) suite.add_crash(incident, options);
  for (const InputError& error : report.errors) suite.add_error(error);
  if (report.crashes.empty() && report.errors.empty()) {
    // Jenkins fails a job whose report holds no test.
    suite.add_case("run", "no crash",
                   "<system-out>" + markup_line(plain_text(verdict_of(report, options))) + "</system-out>");
  }
  return suite.xml();
}

}  // namespace coretriage::rendering
