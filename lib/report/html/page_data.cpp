#include "lib/report/html/page_data.h"

#include <fmt/core.h>

#include <algorithm>

#include "lib/report/causes.h"
#include "lib/report/charts/tokens.h"
#include "lib/report/charts/trend.h"
#include "lib/report/figures.h"
#include "lib/report/html/picture_data.h"
#include "lib/report/json_writer.h"
#include "lib/report/selection.h"
#include "lib/report/tables.h"
#include "lib/report/text.h"
#include "lib/result/metric_info.h"

namespace tensoreval {
namespace {

constexpr std::size_t kPageBytes = 9'000'000;
/// An image pair may take over a megabyte, so images stop earlier than the rest.
constexpr std::size_t kPageBytesForImages = 8'000'000;
constexpr std::size_t kItemRows = 10'000;
constexpr std::size_t kTableRows = 2'000;
constexpr std::size_t kListEntries = 200;
constexpr std::size_t kTrendBars = 400;
constexpr int kTextColumns = 400;

/// Counts bytes, and escapes `<` so that the data cannot close its <script> element.
class ScriptSink final : public Sink {
 public:
  explicit ScriptSink(Sink& out) : out_(out) {}
  void write(std::string_view bytes) override {
    const std::string safe = replaced(bytes, {{'<', "\\u003c"}});
    size_ += safe.size();
    out_.write(safe);
  }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  Sink& out_;
  std::size_t size_ = 0;
};

class PageData {
 public:
  PageData(const Result& result, Sink& out)
      : result_(result), sink_(out), json_(sink_), pictures_(result, json_) {}

  void write() {
    json_.begin_object(JsonWriter::Lines::one_each);
    summary();
    legend();
    json_.key("tables").begin_array();
    for (const Table& shown : summary_tables(result_, kTableRows)) table(shown);
    json_.end();
    if (!result_.items.empty()) items();
    json_.end();
  }

 private:
  void text(std::string_view words) { json_.string(shortened(printable(words), kTextColumns)); }

  /// Its text alone, or [text, class].
  void phrase(const Phrase& words) {
    if (words.tone == Tone::plain) return text(words.text);
    json_.begin_array();
    text(words.text);
    json_.string(class_of(words.tone)).end();
  }

  void list(std::string_view key, const std::vector<std::string>& entries) {
    json_.key(key).begin_array();
    for (std::size_t i = 0; i < std::min(entries.size(), kListEntries); ++i) text(entries[i]);
    if (entries.size() > kListEntries)
      text(fmt::format("and {} more", count_text(entries.size() - kListEntries)));
    json_.end();
  }

  void table(const Table& shown) {
    json_.begin_object().key("title").string(shown.title).key("columns").begin_array();
    for (const Column& column : shown.columns) {
      json_.begin_object()
          .key("title")
          .string(column.title)
          .key("numeric")
          .boolean(column.is_numeric)
          .key("need")
          .number(static_cast<int>(column.need))
          .end();
    }
    json_.end().key("rows").begin_array();
    std::size_t omitted = shown.omitted;
    for (const std::vector<Phrase>& row : shown.rows) {
      if (sink_.size() > kPageBytes) {
        ++omitted;
        continue;
      }
      json_.begin_array();
      for (const Phrase& cell : row) phrase(cell);
      json_.end();
    }
    json_.end().key("omitted").number(omitted).end();
  }

  /// The keys that an item and the whole run have in common.
  void judgement(const Item* item, const Metrics& metrics, const std::vector<Check>& checks,
                 const std::vector<const Finding*>& findings) {
    json_.key("metrics").begin_object();
    for (const auto& [metric, value] : metrics)
      json_.key(name_of(metric)).string(metric_text(metric, value));
    json_.end().key("checks").begin_array();
    for (const Check& check : checks)
      phrase({check_text(check), check.held ? Tone::good : Tone::bad});
    json_.end().key("findings").begin_array();
    for (const Finding* finding : findings) {
      json_.begin_object().key("kind").string(name_of(finding->kind)).key("message");
      text(finding->message);
      json_.key("fix").string(fix_text(result_, item, *finding)).end();
    }
    json_.end();
  }

  void summary() {
    json_.key("verdict");
    phrase(verdict_of(result_));
    json_.key("headline").string(headline_of(result_)).key("title").string(title_of(result_));
    json_.key("device").string(result_.device).key("noun").string(item_noun(result_));
    json_.key("lone").boolean(is_lone(result_)).key("trace").boolean(result_.is_trace);
    std::vector<const Finding*> findings;
    for (const Finding& finding : result_.findings) {
      if (!is_told_by_headline(finding)) findings.push_back(&finding);
    }
    judgement(nullptr, result_.metrics, result_.checks, findings);
    list("assumed", result_.assumed);
    list("skipped", result_.skipped);
  }

  void legend() {
    json_.key("meanings").begin_object();
    for (const MetricInfo& info : all_metrics()) json_.key(info.name).string(info.description);
    json_.end();
  }

  void items() {
    const std::vector<const Item*> notable = most_notable_items(result_, kItemRows);
    std::vector<const Item*> rows = notable;
    std::sort(rows.begin(), rows.end());
    const auto row_of = [&](const Item* item) {
      const auto place = std::lower_bound(rows.begin(), rows.end(), item);
      return place != rows.end() && *place == item ? place - rows.begin() : -1;
    };
    json_.key("items");
    table(item_table(result_, rows));
    json_.key("failuresFirst").begin_array();
    for (const Item* item : failures_first(result_)) {
      if (row_of(item) >= 0) json_.number(row_of(item));
    }
    json_.end().key("causes").begin_array();
    const std::vector<Cause> causes = causes_of(result_);
    for (std::size_t i = 0; i < std::min(causes.size(), kListEntries); ++i) {
      const std::string message = summary_of(causes[i]);
      if (message.empty() || row_of(causes[i].item) < 0 || sink_.size() > kPageBytes) continue;
      json_.begin_object().key("row").number(row_of(causes[i].item));
      json_.key("message").string(shortened(message, 2 * kTextColumns));
      json_.key("fix").string(fix_text(result_, causes[i]));
      json_.key("alike").string(alike_text(result_, causes[i])).end();
    }
    json_.end();
    if (const std::optional<Trend> trend = Trend::of(result_)) {
      const Chart chart = trend->chart(kTrendBars);
      pictures_.chart("trend", chart, row_of);
      pictures_.map("tokens", token_heat_map(result_, chart, trend->scale()), kTrendBars);
    }
    json_.key("details").begin_array(JsonWriter::Lines::one_each);
    for (std::size_t i = 0; i < notable.size() && sink_.size() < kPageBytes; ++i) {
      json_.begin_object().key("row").number(row_of(notable[i]));
      details(*notable[i]);
      json_.end();
    }
    json_.end();
  }

  void details(const Item& item) {
    json_.key("description").string(description_of(item)).key("outcome").string(outcome_of(item));
    json_.key("tolerance").string(tolerance_text(item));
    judgement(&item, item.metrics, item.checks, relevant_findings(item));
    list("notes", item.notes);
    json_.key("tables").begin_array();
    for (const Table& detail : detail_tables(item, kTableRows)) table(detail);
    json_.end();
    pictures_.of_item(item, sink_.size() < kPageBytesForImages);
  }

  const Result& result_;
  ScriptSink sink_;
  JsonWriter json_;
  PictureData pictures_;
};

}  // namespace

void write_page_data(const Result& result, Sink& out) {
  PageData(result, out).write();
}

}  // namespace tensoreval
