#include "lib/evaluate/diff/divergence.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/base/parse.h"

namespace tensoreval {
namespace {

/// Ordinary rounding noise can triple from one layer to the next, so a jump must be larger.
constexpr double kJump = 5;

Finding divergence_at(const Item& item, std::string message) {
  return {FindingKind::first_divergence, std::move(message), {{"tensor", item.name}}, {}};
}

Finding start_of_error(const TraceVerdict& verdict, const Item& item) {
  const double before = verdict.error_before[*verdict.culprit];
  const double error = item.metrics.real(Metric::row_l2);
  if (!verdict.is_order_known) {
    Finding finding = divergence_at(
        item, fmt::format("The first block to fail is {}, and its error is largest at {}.",
                          verdict.block, item.name));
    finding.fields.emplace_back("block", verdict.block);
    return finding;
  }
  if (std::isnan(error))
    return divergence_at(item, fmt::format("The error starts at {}.", item.name));
  Finding finding =
      divergence_at(item, fmt::format("row_l2 is {} before {}, and {:.2g} after it.",
                                      before == 0 ? "0" : fmt::format("at most {:.2g}", before),
                                      item.name, error));
  finding.fields.insert(finding.fields.end(), {{"before", before}, {"after", error}});
  return finding;
}

/// The first failure whose error jumps above all before it, or else the first failure.
Finding first_jump(const std::vector<Item>& items, const std::vector<std::size_t>& order) {
  std::optional<double> largest;
  const Item* first = nullptr;
  for (const std::size_t index : order) {
    const Item& item = items[index];
    const double error = item.metrics.real(Metric::rel_l2);
    if (item.fails_run && first == nullptr) first = &item;
    if (std::isnan(error)) continue;
    if (item.fails_run && largest && error > kJump * *largest) {
      return divergence_at(item, fmt::format("Look first at {}: its rel_l2 is {:.3g}, and that of "
                                             "the tensors before it at most {:.3g}.",
                                             item.name, error, *largest));
    }
    largest = std::max(largest.value_or(0), error);
  }
  return divergence_at(*first, fmt::format("The first tensor to fail is {}.", first->name));
}

}  // namespace

void apply_trace(const TraceVerdict& verdict, Result& result) {
  result.is_trace = true;
  const Item* const culprit = verdict.culprit ? &result.items[*verdict.culprit] : nullptr;
  for (std::size_t index = 0; index < result.items.size(); ++index) {
    Item& item = result.items[index];
    item.checks.insert(item.checks.end(), verdict.checks[index].begin(),
                       verdict.checks[index].end());
    item.fails_run = verdict.fails[index];
    if (!item.fails_run || item.metrics.empty()) continue;
    item.status = Status::fail;
    if (&item == culprit) continue;
    item.findings.insert(item.findings.begin(),
                         {FindingKind::follows,
                          fmt::format("Its error follows from that of {}.", culprit->name),
                          {{"tensor", culprit->name}}});
  }
  for (const std::size_t index : verdict.jumps) {
    Item& item = result.items[index];
    item.findings.push_back(
        {FindingKind::loose_tolerance,
         fmt::format("It passes, but row_l2 jumps to {:.2g} here, from at most {:.2g}. Amplified "
                     "rounding can do that, and so can a small fault; --baseline FILE tells which.",
                     item.metrics.real(Metric::row_l2), verdict.error_before[index])});
  }
  if (culprit != nullptr && result.is_set)
    result.findings.push_back(start_of_error(verdict, *culprit));
  if (verdict.is_order_known) return;
  result.findings.push_back(
      {FindingKind::unknown_order,
       "The order of execution is unknown, as the names are merely sorted. So the trace was judged "
       "block by block, which can miss a small fault; --order FILE gives the order."});
}

void drop_inherited_symptoms(Result& result) {
  const auto fails = [](const Item& item) { return item.fails_run; };
  const auto first = std::find_if(result.items.begin(), result.items.end(), fails);
  const auto is_explanation = [](const Finding& finding) {
    return finding.field("rel_l2") != nullptr;
  };
  if (first == result.items.begin() || first == result.items.end() ||
      !std::all_of(first, result.items.end(), fails) ||
      std::none_of(first->findings.begin(), first->findings.end(), is_explanation)) {
    return;
  }
  for (auto item = first + 1; item != result.items.end(); ++item) {
    std::erase_if(item->findings,
                  [](const Finding& finding) { return finding.kind == FindingKind::unrelated; });
  }
}

void explain_failed_set(const std::vector<TraceStep>& steps, Result& result) {
  const std::vector<Item>& items = result.items;
  const TraceVerdict trace = judge_trace(items, steps);
  std::int64_t excused = 0;
  for (const std::size_t index : trace.order) {
    if (trace.fails[index] && !items[index].metrics.empty()) break;
    excused += items[index].fails_run && !trace.fails[index] ? 1 : 0;
  }
  const bool is_only_rounding =
      std::find(trace.fails.begin(), trace.fails.end(), true) == trace.fails.end();
  const Item* const culprit = trace.culprit ? &items[*trace.culprit] : nullptr;

  if (culprit != nullptr && culprit->fails_run && (excused > 1 || !trace.is_order_known)) {
    result.findings.push_back(divergence_at(
        *culprit, fmt::format("Look first at {}, where --trace would fail.", culprit->name)));
  } else {
    result.findings.push_back(first_jump(items, trace.order));
  }
  if (!is_only_rounding && excused <= 1) return;
  result.findings.push_back(
      {FindingKind::accumulated_rounding,
       fmt::format("If these are the layers of one run, accumulated rounding explains {}. The "
                   "default tolerance is for a single operation; --trace judges each layer by the "
                   "error that it adds.",
                   is_only_rounding ? "every failure"
                                    : fmt::format("the first {}", counted(excused, "failure"))),
       {},
       is_only_rounding ? Options{"trace"} : Options{}});
}

}  // namespace tensoreval
