#include "lib/report/json.h"

#include "lib/base/option_table.h"
#include "lib/base/parse.h"
#include "lib/report/report.h"

namespace tensoreval {
namespace {

constexpr int kSchemaVersion = 1;

using Lines = JsonWriter::Lines;

void write_metrics(const Metrics& metrics, JsonWriter& json) {
  json.key("metrics").begin_object();
  for (const auto& [metric, value] : metrics) json.key(name_of(metric)).number(value);
  json.end();
}

/// An array of objects, whose members come from `write_members`.
template <class Entry>
void write_list(std::string_view key, const std::vector<Entry>& entries,
                void (*write_members)(const Entry&, JsonWriter&), JsonWriter& json,
                Lines lines = Lines::shared) {
  json.key(key).begin_array(lines);
  for (const Entry& entry : entries) {
    json.begin_object();
    write_members(entry, json);
    json.end();
  }
  json.end();
}

template <class Entry>
void write_list_if_any(std::string_view key, const std::vector<Entry>& entries,
                       void (*write_members)(const Entry&, JsonWriter&), JsonWriter& json,
                       Lines lines = Lines::shared) {
  if (!entries.empty()) write_list(key, entries, write_members, json, lines);
}

void write_check(const Check& check, JsonWriter& json) {
  json.key("metric").string(name_of(check.gate.metric));
  json.key(check.gate.is_minimum ? "min" : "max").number(check.gate.bound);
  json.key("value").number(check.value).key("pass").boolean(check.held);
}

void write_finding(const Finding& finding, JsonWriter& json) {
  json.key("kind").string(name_of(finding.kind));
  for (const auto& [name, field] : finding.fields) {
    json.key(name);
    if (const auto* number = std::get_if<Number>(&field)) json.number(*number);
    if (const auto* text = std::get_if<std::string>(&field)) json.string(*text);
    if (const auto* integers = std::get_if<Shape>(&field)) json.integers(*integers);
  }
  if (!finding.fix.empty()) json.key("fix").strings(as_words(finding.fix));
  json.key("message").string(finding.message);
}

void write_mismatch(const Mismatch& mismatch, JsonWriter& json) {
  json.key("index").integers(mismatch.index);
  json.key("golden").number(mismatch.golden).key("test").number(mismatch.test);
}

void write_divergent_row(const DivergentRow& row, JsonWriter& json) {
  json.key("index").integers(row.index).key("kl").number(row.kl);
  json.key("golden_top").number(row.golden_top).key("test_top").number(row.test_top);
}

void write_image_statistics(const ImageStatistics& image, JsonWriter& json) {
  write_metrics(image.metrics, json);
  write_list("channels", image.channels, write_metrics, json);
}

void write_description(const Item& item, JsonWriter& json) {
  json.key("name").string(item.name).key("status").string(name_of(item.status));
  if (item.status != Status::pass && !item.fails_run) json.key("allowed").boolean(true);
  json.key("shape").integers(item.shape).key("dtype").string(item.dtype);
  if (!item.test_name.empty()) json.key("test_name").string(item.test_name);
  if (item.test_shape) json.key("test_shape").integers(*item.test_shape);
  if (!item.test_dtype.empty()) json.key("test_dtype").string(item.test_dtype);
  write_metrics(item.metrics, json);
  write_list_if_any("checks", item.checks, write_check, json);
  if (!item.notes.empty()) json.key("notes").strings(item.notes);
}

void write_compared_item(const Item& item, JsonWriter& json) {
  write_description(item, json);
  if (item.judge != Judge::tolerance) json.key("judge").string(name_of(item.judge));
  if (item.first_mismatch) json.key("first_mismatch").integers(*item.first_mismatch);
  write_list("worst", item.worst, write_mismatch, json);
  write_list_if_any("worst_rows", item.worst_rows, write_divergent_row, json);
  write_list("findings", item.findings, write_finding, json);
}

void write_item(const Item& item, JsonWriter& json) {
  write_description(item, json);
  write_list_if_any("findings", item.findings, write_finding, json);
  write_list_if_any("images", item.images, write_image_statistics, json);
}

void write_class(const ClassResult& entry, JsonWriter& json) {
  json.key("class").number(entry.index);
  if (!entry.name.empty()) json.key("name").string(entry.name);
  write_metrics(entry.metrics, json);
}

void write_confusion(const Confusion& confusion, JsonWriter& json) {
  json.key("label").number(confusion.label).key("predicted").number(confusion.predicted);
  if (!confusion.label_name.empty()) json.key("label_name").string(confusion.label_name);
  if (!confusion.predicted_name.empty())
    json.key("predicted_name").string(confusion.predicted_name);
  json.key("rows").number(confusion.rows);
}

void write_flipped_row(const FlippedRow& row, JsonWriter& json) {
  json.key("row").number(row.row).key("label").number(row.label);
  json.key("change").string(row.fixed ? "fixed" : "broken");
}

void write_group(const TensorGroup& group, JsonWriter& json) {
  json.key("name").string(group.name).key("formats").strings(group.formats);
  write_metrics(group.metrics, json);
}

void write_summary(const Result& result, JsonWriter& json) {
  json.key("schema").number(kSchemaVersion).key("command").string(result.command).key("pass");
  result.is_checked ? json.boolean(result.pass) : json.null();
  json.key("device").string(result.device).key("operands").begin_object();
  for (const auto& [role, path] : result.operands) json.key(lower_case(role)).string(path);
  json.end();
  if (result.top_k > 0) json.key("k").number(result.top_k);
  write_metrics(result.metrics, json);
  write_list("checks", result.checks, write_check, json, Lines::one_each);
  write_list("findings", result.findings, write_finding, json, Lines::one_each);
  json.key("assumed").strings(result.assumed).key("skipped").strings(result.skipped);
  if (result.left_out > 0) json.key("left_out").number(result.left_out);
}

void write_details(const Result& result, JsonWriter& json) {
  if (result.item_kind != ItemKind::none) {
    write_list(result.item_kind == ItemKind::image ? "images" : "tensors", result.items,
               result.item_kind == ItemKind::difference ? write_compared_item : write_item, json,
               Lines::one_each);
  }
  write_list_if_any("by_kind", result.by_kind, write_group, json, Lines::one_each);
  write_list_if_any("by_layer", result.by_layer, write_group, json, Lines::one_each);
  if (!result.classes.empty()) {
    write_list("classes", result.classes, write_class, json, Lines::one_each);
    write_list("confusions", result.confusions, write_confusion, json, Lines::one_each);
  }
  if (result.metrics.find(Metric::broken)) {
    write_list("flipped_rows", result.flipped, write_flipped_row, json, Lines::one_each);
  }
}

}  // namespace

void begin_json_result(const Result& result, JsonWriter& json) {
  json.begin_object(JsonWriter::Lines::one_each);
  write_summary(result, json);
}

void write_json(const Result& result, Sink& out) {
  JsonWriter json(out);
  begin_json_result(result, json);
  write_details(result, json);
  json.end();
}

}  // namespace tensoreval
