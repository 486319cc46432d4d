#include <gmock/gmock.h>
#include <unistd.h>

#include "render/reports.h"
#include "support/command.h"
#include "support/paths.h"

namespace coretriage::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// The report runs no script, so a page around it does the clicking and writes down what could be seen.
constexpr std::string_view kVisitor = R"html(<!DOCTYPE html>
<iframe src="report.html" width="1200" height="900" onload="visit(this.contentDocument)"></iframe>
<script>
function visit(page) {
  const click = (selector, text) => [...page.querySelectorAll(selector)].find(e => e.textContent.includes(text)).click();
  const sees = text => page.body.innerText.includes(text);
  const colour = name => getComputedStyle([...page.querySelectorAll('label')].find(e => e.textContent == name)).backgroundColor;
  const notes = ['cores=' + page.querySelectorAll('.grid label').length];
  notes.push('colours=' + new Set(['aiv0', 'aiv1', 'aiv42', 'aiv43', 'aiv47'].map(colour)).size);
  notes.push('before=' + sees('KernelAdd::Compute'));
  click('label', 'aiv7');
  notes.push('after=' + (sees('KernelAdd::Compute') && sees('Backtrace of aiv7 ')));
  notes.push('folded=' + sees('copy.h:5'));
  click('.listing summary', 'CANN headers');
  notes.push('unfolded=' + sees('copy.h:5'));
  document.documentElement.textContent = notes.join(' ');
}
</script>)html";

TEST(HtmlPage, LeadsWithTheCauseAndNeedsNoOtherFile) {
  Report report = report_of({npu_crash(), host_crash()});
  report.errors = {{"cut.core", "the file is empty"}};
  const std::string page = rendered(report, {.format = Format::html});
  EXPECT_THAT(
      page, AllOf(HasSubstr("<th>Signature</th>"), HasSubstr("the file is empty"), HasSubstr("DataCopy(x, xGm, n);"),
                  Not(HasSubstr("<script")), Not(HasSubstr("src=")), Not(HasSubstr("href=")), Not(HasSubstr("url("))));
  EXPECT_LT(page.find("A copy left global memory"), page.find("Backtrace of"));
}

TEST(HtmlPage, AClickOnACoreShowsItsStackInChromium) {
  if (shell("command -v chromium").status != 0) GTEST_SKIP() << "chromium is not installed";
  Crash crash = npu_crash();
  crash.cores[47].stop_reason = "VEC_ERROR";
  write_file(scratch_path("report.html"), rendered(crash, {.format = Format::html}));
  write_file(scratch_path("visitor.html"), kVisitor);
  // Chromium refuses to start as root with its sandbox.
  const std::string seen = must(
      std::string("chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
                  "--disable-component-update --disable-sync --user-data-dir=profile --allow-file-access-from-files ") +
      (geteuid() == 0 ? "--no-sandbox " : "") + "--dump-dom \"file://$PWD/visitor.html\"");
  EXPECT_THAT(seen, HasSubstr("cores=48 colours=3 before=false after=true folded=false unfolded=true"));
}

}  // namespace
}  // namespace coretriage::test
