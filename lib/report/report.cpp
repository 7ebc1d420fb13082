#include "lib/report/report.h"

#include <array>

#include "lib/base/fail.h"
#include "lib/base/parse.h"

namespace tensoreval {
namespace {

constexpr std::array kReportForms = {
    ReportForm{".json", write_json, false},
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
