// Every string of the model holds escape sequences, markup and invalid UTF-8, and must stay text in every format.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "model/text.h"
#include "render/reports.h"
#include "support/command.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string hostile_text() {
  return "- <img src=x onerror=\"alert(1)\">\x1b[2J\x1b]0;t\a\r\n# EVIL\n```\n`|\0\xff\xc2\x9b\xef\xbf\xbf\xe2\x80\xae"s
         "]]>&x; '[a](http://example.com) www.example.com *b* _c_ {0}\\";
}

/// Between them these reach every section: one crash in each role, several signatures, and a sanitizer run.
std::vector<Report> hostile_reports() {
  const Report everything = report_with_every_field(hostile_text());
  Report single = everything;
  single.crashes.resize(1);
  Crash& crash = single.crashes[0];
  crash.findings[1].role = FindingRole::limit;
  crash.modules[0].status = "missing";
  crash.modules[1].status = "mismatch";
  crash.threads[1].name += "2";
  crash.cores[1].name += "3";
  crash.threads[0].frames[0].signal_trampoline = false;
  crash.threads[0].frames[0].after_fault = false;
  Report several = everything;
  several.crashes[1].signature.id += "2";
  several.crashes[1].kind = CrashKind::sanitizer;
  several.inputs[0].source = "racecheck" + hostile_text() + ".log";
  several.inputs[1].source = "initcheck" + hostile_text() + ".log";
  return {single, several};
}

std::vector<std::string> hostile_outputs(Format format) {
  std::vector<std::string> outputs;
  for (const Report& report : hostile_reports()) {
    for (const bool all : {false, true}) {
      outputs.push_back(rendered(report, {.format = format, .all = all, .verbose = true, .baseline = true}));
    }
  }
  return outputs;
}

void expect_printable_lines(const std::string& output) {
  EXPECT_THAT(output, HasSubstr("EVIL"));
  for (const std::string_view line : split(output, '\n')) {
    ASSERT_EQ(printable(line), line);
    ASSERT_FALSE(line.starts_with("# EVIL"));
  }
}

TEST(HostileText, StaysTextOnATerminal) {
  for (const std::string& output : hostile_outputs(Format::text)) expect_printable_lines(output);
}

TEST(HostileText, StaysTextInThePartsThatTheShellPrints) {
  const Report report = hostile_reports().front();
  const Crash& crash = report.crashes.front();
  const Unit& unit = crash.threads.front();
  std::ostringstream out;
  const TextPrinter print({}, out);
  print.paragraphs(hostile_text(), {hostile_text()});
  print.table({{hostile_text(), hostile_text()}});
  print.headline(crash);
  print.crashes(report.crashes, 0);
  print.findings(crash);
  print.backtrace(unit, 0, 9, 0);
  print.frame(unit.frames[0], 0);
  print.unit(unit);
  print.units(crash.threads, unit.name);
  print.modules(crash.modules);
  print.launch(crash);
  expect_printable_lines(out.str());
}

TEST(HostileText, StaysTextInJUnit) {
  for (const std::string& output : hostile_outputs(Format::junit)) {
    expect_printable_lines(output);
    write_file(scratch_path("junit.xml"), output);
    EXPECT_EQ(trim(must("xmllint --xpath 'count(//img | //@onerror)' junit.xml")), "0");
  }
}

TEST(HostileText, StaysTextInSarifAndJson) {
  for (const std::string& output : hostile_outputs(Format::sarif)) {
    expect_printable_lines(output);
    const std::string message = nlohmann::json::parse(output)["runs"][0]["results"][0]["message"]["text"];
    EXPECT_THAT(message, AllOf(HasSubstr("{{0}}"), Not(HasSubstr("]("))));
  }
  for (const std::string& output : hostile_outputs(Format::json)) EXPECT_TRUE(nlohmann::json::accept(output));
}

TEST(HostileText, StaysTextInHtml) {
  for (const std::string& output : hostile_outputs(Format::html)) {
    expect_printable_lines(output);
    EXPECT_THAT(output, AllOf(HasSubstr("&lt;img"), Not(HasSubstr("<img")), Not(HasSubstr("onerror=\"")),
                              Not(HasSubstr("&x;"))));
  }
}

TEST(HostileText, StaysTextInMarkdown) {
  if (shell("command -v cmark-gfm").status != 0) GTEST_SKIP() << "cmark-gfm is not installed";
  for (const std::string& output : hostile_outputs(Format::markdown)) {
    expect_printable_lines(output);
    const std::string html = shell("cmark-gfm --unsafe -e table -e autolink -e strikethrough", output).out;
    EXPECT_THAT(html, AllOf(HasSubstr("&lt;img"), Not(HasSubstr("<img")), Not(HasSubstr("<a ")), Not(HasSubstr("<em>")),
                            Not(HasSubstr("<h1>")), Not(HasSubstr("<li>\n<ul>"))));
  }
}

}  // namespace
}  // namespace coretriage::test
