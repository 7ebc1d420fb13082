#include "lib/report/report.h"

#include <array>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/report/forms.h"

namespace tensoreval {
namespace {

constexpr std::array kReportForms = {
    ReportForm{".json", write_json, false},        ReportForm{".csv", write_csv_report, false},
    ReportForm{".xml", write_junit_report, false}, ReportForm{".md", write_markdown_report, false},
    ReportForm{".html", write_html_report, true},  ReportForm{".png", write_png_report, true},
};

}  // namespace

const ReportForm& report_form(const std::string& path) {
  const std::string name = lower_case(path);
  std::vector<std::string> extensions;
  for (const ReportForm& form : kReportForms) {
    if (name.ends_with(form.extension)) return form;
    extensions.emplace_back(form.extension);
  }
  fail("{}: --report chooses the form by the extension; end the name in one of {}", path,
       join(extensions, ", "));
}

}  // namespace tensoreval
