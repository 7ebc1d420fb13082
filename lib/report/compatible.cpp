#include "lib/report/compatible.h"

#include <fmt/core.h>

#include <cmath>

#include "lib/report/text.h"

namespace tensoreval {
namespace {

/// printf shows a NaN's sign, which means nothing.
double without_nan_sign(double value) {
  return std::isnan(value) ? std::abs(value) : value;
}

}  // namespace

void write_tflite_report(const Result& result, Sink& out) {
  out.write("Normalized L2 Error,Normalized Max Diff\n");
  for (const Item& item : result.items) {
    if (result.has_names) out.write(printable(item.name) + ":");
    out.write(fmt::format("{:g},{:g}\n", without_nan_sign(item.metrics.real(Metric::normalized_l2)),
                          without_nan_sign(item.metrics.real(Metric::normalized_max_diff))));
  }
}

void write_qa_results(const Result& result, Sink& out) {
  for (const Item& item : result.items) {
    out.write(printable(item.name) + (item.fails_run ? ": FAILED\n" : ": PASSED\n"));
  }
}

std::string hpvm_number(double value) {
  return fmt::format("{:.6f}", without_nan_sign(value));
}

}  // namespace tensoreval
