#include "lib/report/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lib/base/option_table.h"
#include "lib/base/parse.h"
#include "lib/report/figures.h"
#include "lib/report/selection.h"
#include "lib/report/text.h"
#include "lib/tensor/shape.h"

namespace tensoreval {
namespace {

constexpr int kHeadlineNameColumns = 60;

/// "1 of 12 tensors fails", "all 12 tensors fail"
std::string share_phrase(std::int64_t part, std::int64_t whole, std::string_view noun,
                         std::string_view singular, std::string_view plural) {
  if (part == 1 && whole == 1) return fmt::format("the {} {}", noun, singular);
  const std::string how_many = part == whole ? "all" : count_text(part) + " of";
  return fmt::format("{} {} {}", how_many, counted(whole, noun), part == 1 ? singular : plural);
}

/// The first gate that failed, or how many held, and then `rest`.
std::string with_gates(const std::vector<Check>& checks, const std::string& rest) {
  if (checks.empty()) return rest;
  for (const Check& check : checks) {
    if (!check.held) return fmt::format("{}; {}", check_text(check), rest);
  }
  const auto gates = static_cast<std::int64_t>(checks.size());
  return fmt::format("{}; {}", share_phrase(gates, gates, "gate", "holds", "hold"), rest);
}

std::int64_t count_with(Status status, const Result& result) {
  return std::count_if(result.items.begin(), result.items.end(),
                       [&](const Item& item) { return item.status == status; });
}

/// " (2 missing, 1 extra)"
std::string uncompared_phrase(const Result& result) {
  std::vector<std::string> parts;
  const auto add = [&](Status status, std::string_view words) {
    const std::int64_t count = count_with(status, result);
    if (count > 0) parts.push_back(fmt::format("{} {}", count_text(count), words));
  };
  add(Status::shape_mismatch, "of another shape");
  add(Status::missing, "missing");
  add(Status::extra, "extra");
  return parts.empty() ? "" : fmt::format(" ({})", join(parts, ", "));
}

/// "; error_ratio is at most 1.02", where a judge other than the tolerance has passed a set.
std::string judge_phrase(const Result& result) {
  struct Measure {
    Judge judge;
    Metric metric;
    std::string_view words;
  };
  for (const auto& [judge, metric, words] :
       {Measure{Judge::baseline, Metric::error_ratio, "against the baseline"},
        Measure{Judge::trace, Metric::row_l2, "as a trace"},
        Measure{Judge::step, Metric::step_ratio, "as quantised"}}) {
    std::optional<double> largest;
    for (const Item& item : result.items) {
      if (item.judge == judge) largest = std::max(largest.value_or(0), item.metrics.real(metric));
    }
    if (largest)
      return fmt::format(" {}; {} is at most {}", words, name_of(metric),
                         metric_text(metric, *largest));
  }
  return "";
}

std::string trace_headline(const Result& result, const Finding& start) {
  const Finding::Field* const block = start.field("block");
  const std::string& name =
      std::get<std::string>(block != nullptr ? *block : *start.field("tensor"));
  return fmt::format("the error starts {} {}{}", block != nullptr ? "in" : "at",
                     shortened(printable(name), kHeadlineNameColumns), uncompared_phrase(result));
}

/// What a reader of the first line alone must not miss.
std::string caveats(const Result& result) {
  std::string text;
  std::int64_t masked = 0;
  std::int64_t poor_baselines = 0;
  for (const Item& item : result.items) {
    masked += item.metrics.count(Metric::masked);
    for (const Finding& finding : item.findings) {
      poor_baselines += finding.field("baseline_error") != nullptr && !item.fails_run ? 1 : 0;
    }
  }
  if (masked > 0) text += fmt::format("; {} masked", counted(masked, "element"));
  if (result.left_out > 0) text += fmt::format("; {} left out", counted(result.left_out, "tensor"));
  if (result.is_checked && !result.skipped.empty()) {
    text += fmt::format("; {} skipped", counted(std::ssize(result.skipped), "item"));
  }
  if (poor_baselines > 0) {
    text += "; the baseline is so poor that zeros would pass";
    if (result.is_set) text += " for " + counted(poor_baselines, "tensor");
  }
  for (const Finding& finding : result.findings) {
    if (finding.kind == FindingKind::unknown_order) text += "; the order is unknown";
    if (finding.kind != FindingKind::fraction) continue;
    text += fmt::format("; the minimum on {} means {}%",
                        std::get<std::string>(*finding.field("metric")),
                        std::get<Number>(*finding.field("value")).text());
  }
  return text;
}

std::string set_headline(const Result& result) {
  const auto total = static_cast<std::int64_t>(result.items.size());
  const Item* culprit = culprit_of(result);
  if (!result.is_checked) return counted(total, "tensor");
  if (culprit == nullptr) {
    return share_phrase(count_with(Status::pass, result), total, "tensor", "passes", "pass") +
           uncompared_phrase(result) + judge_phrase(result);
  }
  if (const Finding* const start = divergence_of(result); start != nullptr && result.is_trace) {
    return trace_headline(result, *start);
  }
  const std::int64_t failed = failure_count(result);
  return fmt::format("{}{}{} {}", share_phrase(failed, total, "tensor", "fails", "fail"),
                     uncompared_phrase(result), failed == 1 ? ":" : "; look first at",
                     shortened(printable(culprit->name), kHeadlineNameColumns));
}

std::string scores_headline(const Result& result) {
  return fmt::format("top-{} accuracy {} ({} of {})", result.top_k,
                     metric_text(Metric::accuracy, result.metrics),
                     metric_text(Metric::correct, result.metrics),
                     counted(result.metrics.count(Metric::rows), "row"));
}

/// "30 dB", or "the threshold" where rules give images their own; empty when there is none.
std::string threshold_phrase(const Result& result) {
  std::optional<Number> threshold;
  for (const Item& item : result.items) {
    if (item.checks.empty()) continue;
    if (threshold && *threshold != item.checks.front().gate.bound) return "the threshold";
    threshold = item.checks.front().gate.bound;
  }
  return threshold ? threshold->text() + " dB" : "";
}

std::string images_headline(const Result& result) {
  const std::int64_t images = result.metrics.count(Metric::images);
  const std::int64_t identical = result.metrics.count(Metric::identical);
  const std::int64_t violations = count_with(Status::fail, result);
  const std::string mean = metric_text(Metric::psnr_mean, result.metrics);
  std::string text =
      fmt::format("mean PSNR {} over {}", mean, counted(images - identical, "image"));
  if (images == 1) text = "PSNR " + mean;
  if (identical == images)
    text = share_phrase(images, images, "image", "is identical", "are identical");
  if (images == 0) text = "no image could be compared";
  const std::string threshold = threshold_phrase(result);
  const std::int64_t held_to_it =
      std::count_if(result.items.begin(), result.items.end(),
                    [](const Item& item) { return !item.checks.empty(); });
  if (violations > 0) {
    text = fmt::format("{}{}; {}",
                       share_phrase(violations, images, "image", "falls short", "fall short"),
                       threshold.empty() ? "" : " of " + threshold, text);
  } else if (!threshold.empty() && identical < images && culprit_of(result) == nullptr) {
    text = fmt::format("{} {}; {}", share_phrase(held_to_it, images, "image", "reaches", "reach"),
                       threshold, text);
  }
  if (!threshold.empty() && held_to_it < images) {
    text += fmt::format("; no threshold for {}", counted(images - held_to_it, "image"));
  }
  text += uncompared_phrase(result);
  // If the run failed for another reason, do not start the headline with "all gates hold".
  const bool do_gates_hold = std::all_of(result.checks.begin(), result.checks.end(),
                                         [](const Check& check) { return check.held; });
  return result.has_failed() && do_gates_hold ? text : with_gates(result.checks, text);
}

std::string written_headline(const Result& result) {
  std::int64_t clipped = 0;
  for (const Item& item : result.items) clipped += item.metrics.count(Metric::clipped);
  return fmt::format(
      "wrote {}{}{}",
      is_lone(result) ? description_of(result.items.front())
                      : counted(result.items.size(), "tensor"),
      result.operands.empty() ? "" : " to " + printable(result.operands.back().second),
      clipped > 0 ? "; clipped " + counted(clipped, "value") : "");
}

/// Whether it is the elements that have failed the item.
bool fails_by_elements(const Item& item) {
  return item.status == Status::fail && std::all_of(item.checks.begin(), item.checks.end(),
                                                    [](const Check& check) { return check.held; });
}

std::string elements_outcome(const Item& item) {
  const Metrics& metrics = item.metrics;
  if (metrics.find(Metric::psnr)) return "PSNR " + metric_text(Metric::psnr, metrics);
  const std::int64_t elements = metrics.count(Metric::elements);
  if (elements == 0 || !metrics.find(Metric::mismatches)) return counted(elements, "element");

  const std::int64_t mismatches = metrics.count(Metric::mismatches);
  if (item.judge != Judge::tolerance && !fails_by_elements(item)) {
    const auto is_on_rows = [](const Check& check) { return check.gate.metric == Metric::row_l2; };
    if (item.fails_run && std::any_of(item.checks.begin(), item.checks.end(), is_on_rows)) {
      return counted(elements, "element");
    }
    const Metric error = error_metric_of(item);
    return fmt::format("{} is {} over {}", name_of(error), metric_text(error, metrics),
                       counted(elements, "element"));
  }
  if (mismatches == 0) {
    return share_phrase(elements, elements, "element", "is", "are") +
           (metrics.real(Metric::max_abs) == 0 ? " equal" : " within the tolerance");
  }
  const std::string share = fmt::format(" ({})", metric_text(Metric::mismatch_percent, metrics));
  return share_phrase(mismatches, elements, "element", "is", "are") + " outside the tolerance" +
         (mismatches == elements ? "" : share);
}

std::string main_headline(const Result& result) {
  switch (result.item_kind) {
    case ItemKind::none: return with_gates(result.checks, scores_headline(result));
    case ItemKind::image: return images_headline(result);
    case ItemKind::written: return written_headline(result);
    default: return is_lone(result) ? outcome_of(result.items.front()) : set_headline(result);
  }
}

/// A glob that matches the name, and can be typed.
std::string glob_for(std::string_view name) {
  std::string glob;
  while (!name.empty()) {
    const Character character = first_character(name);
    const std::string_view bytes = name.substr(0, character.size);
    if (character.broken || is_hidden(character.code)) {
      glob += '*';
    } else {
      if (bytes.find_first_of("*?[\\") == 0) glob += '\\';
      glob += bytes;
    }
    name.remove_prefix(character.size);
  }
  return glob;
}

}  // namespace

Phrase verdict_of(const Result& result) {
  if (!result.is_checked) return {"not checked", Tone::warning};
  return result.pass ? Phrase{"PASS", Tone::good} : Phrase{"FAIL", Tone::bad};
}

std::string headline_of(const Result& result) {
  return main_headline(result) + caveats(result);
}

std::string operands_text(const Result& result) {
  std::string text;
  for (std::size_t i = 0; i < result.operands.size(); ++i) {
    const auto& [role, path] = result.operands[i];
    if (i > 0) text += i == 1 ? " against " : fmt::format(", {} ", lower_case(role));
    text += printable(path);
  }
  return text;
}

std::string title_of(const Result& result) {
  return fmt::format("tensoreval {}: {}", result.command, operands_text(result));
}

std::string_view item_noun(const Result& result) {
  return result.item_kind == ItemKind::image ? "image" : "tensor";
}

std::string_view histogram_title(const Result& result) {
  return result.item_kind == ItemKind::description ? "Values"
                                                   : "Sizes of the differences (log scale)";
}

Phrase status_of(const Item& item) {
  const Tone tone = item.fails_run ? Tone::bad : Tone::warning;
  switch (item.status) {
    case Status::pass: return {"pass", Tone::good};
    case Status::fail:
      if (follows(item)) return {"follows", Tone::warning};
      return {item.fails_run ? "FAIL" : "allowed", tone};
    case Status::shape_mismatch: return {"SHAPE", tone};
    case Status::missing: return {item.fails_run ? "MISSING" : "missing", tone};
    default: return {item.fails_run ? "EXTRA" : "extra", tone};
  }
}

std::string leading_finding_of(const Item& item) {
  const std::vector<const Finding*> findings = relevant_findings(item);
  return findings.empty() || follows(item) ? "" : std::string(name_of(findings.front()->kind));
}

std::string description_of(const Item& item) {
  std::string test = item.test_dtype.empty() ? "" : " " + item.test_dtype;
  if (item.test_shape) test += " " + shape_text(*item.test_shape);
  if (!item.test_name.empty()) test = " " + item.test_name + (test.empty() ? "" : ",") + test;
  return printable(fmt::format("{} {}{}{}", item.dtype, shape_text(item.shape),
                               test.empty() ? "" : " against", test));
}

std::string outcome_of(const Item& item) {
  if (item.status == Status::missing) return "TEST lacks it";
  if (item.status == Status::extra) return "GOLDEN lacks it";
  if (item.status == Status::shape_mismatch) {
    return fmt::format("the shapes differ: GOLDEN is {}, TEST is {}", shape_text(item.shape),
                       shape_text(item.test_shape.value_or(item.shape)));
  }
  if (item.metrics.empty()) return "it could not be evaluated";
  // An image's only check is its threshold, whose text has the PSNR already.
  if (item.metrics.find(Metric::psnr) && !item.checks.empty()) return check_text(item.checks[0]);
  if (item.status == Status::pass && item.judge == Judge::baseline) {
    return fmt::format("its error is {} times the baseline's; {}",
                       metric_text(Metric::error_ratio, item.metrics), elements_outcome(item));
  }
  if (item.status == Status::pass && item.judge == Judge::step) {
    return fmt::format("its error is {} times that of plain rounding to {}; {}",
                       metric_text(Metric::step_ratio, item.metrics),
                       printable(item.test_dtype.empty() ? item.dtype : item.test_dtype),
                       elements_outcome(item));
  }
  if (item.judge != Judge::tolerance && fails_by_elements(item)) return elements_outcome(item);
  return with_gates(item.checks, elements_outcome(item));
}

std::string tolerance_text(const Item& item) {
  const double atol = item.metrics.real(Metric::atol);
  const double rtol = item.metrics.real(Metric::rtol);
  if (std::isnan(atol) || std::isnan(rtol)) return "";
  if (item.judge != Judge::tolerance && !fails_by_elements(item)) return "";
  if (atol == 0 && rtol == 0) return "none, elements must be equal";
  return fmt::format("|test - golden| <= {} + {} |golden|", real_text(atol), real_text(rtol));
}

std::string fix_text(const Result& result, const Item* item, const Finding& finding) {
  // Only a fix that passes is offered. The message names any other.
  const Finding::Field* const status = finding.field("with_fix");
  if (status != nullptr && *status == Finding::Field("fail")) return "";
  if (finding.fix.empty() || item == nullptr || !result.is_set)
    return shell_words(as_words(finding.fix));
  std::string_view name = item->name;
  // An image in a batch is named `tensor[2]`, but --only takes the tensor's name.
  if (result.item_kind == ItemKind::image && name.ends_with(']')) {
    name = name.substr(0, name.rfind('['));
  }
  return fmt::format("--only{}{} {}", name.starts_with('-') ? '=' : ' ',
                     shell_words({glob_for(name)}), shell_words(as_words(finding.fix)));
}

}  // namespace tensoreval
