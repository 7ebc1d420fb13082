#include <png.h>

#include <cmath>

#include "apps/tensoreval/compat/rpp.h"
#include "apps/tensoreval/compat/tflite.h"
#include "lib/report/json_writer.h"
#include "lib/result/pictures.h"
#include "tensoreval/error.h"
#include "tests/support/catch.h"
#include "tests/support/scratch.h"
#include "tests/unit/report/sample_results.h"

namespace tensoreval::testing {
namespace {

using Pixel = std::array<std::uint8_t, 3>;

/// Empty unless the bytes are a PNG file.
std::vector<Pixel> png_pixels(const std::string& bytes) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  if (png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()) == 0) return {};
  image.format = PNG_FORMAT_RGB;
  std::vector<Pixel> pixels(static_cast<std::size_t>(image.width) * image.height);
  if (png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr) == 0) return {};
  return pixels;
}

}  // namespace

TEST_CASE("JSON keeps integers exact, and spells out the numbers that it lacks") {
  StringSink sink;
  JsonWriter json(sink);
  json.begin_array().number(std::numeric_limits<std::uint64_t>::max()).number(-(Int128{1} << 70));
  json.number(1.0).number(-0.0).number(1e300).number(0.1).number(-std::nan("")).number(-HUGE_VAL);
  json.begin_object().key("a\"\\").string("\n\xff").end().begin_array().end().null().end();
  CHECK(sink.text() == R"([18446744073709551615, -1180591620717411303424, 1.0, -0.0, 1e+300, 0.1, )"
                       R"("nan", "-inf", {"a\"\\": "\u000a\\xff"}, [], null])"
                       "\n");
}

TEST_CASE("the JSON result holds the verdict, worst elements, gates and findings") {
  Result result = layered_result(2, 1);
  result.items[1].checks = {{{Metric::rel_l2, false, 0.5}, 1.41, false}};
  const Json json = Json::parse(form_of(result, ".JSON"));
  CHECK((json["schema"] == 1 && json["pass"] == false && json["tensors"][0]["status"] == "pass"));
  const Json& layer = json["tensors"][1];
  CHECK(layer["worst"] ==
        Json::parse(R"([{"index": [0,2,7,7], "golden": 0.10000000149011612, "test": 1.0}])"));
  CHECK(layer["checks"] ==
        Json::parse(R"([{"metric": "rel_l2", "max": 0.5, "value": 1.41, "pass": false}])"));
  CHECK(layer["findings"] ==
        Json::parse(R"([{"kind": "permuted", "axes": [0,3,1,2], "rel_l2": 0.003,
      "fix": ["--test-permute", "0,3,1,2"], "message": "TEST is GOLDEN in NHWC order."}])"));
  CHECK(Json::parse(form_of(accuracy_result({}), ".json")).at("pass").is_null());
}

TEST_CASE("an unknown extension is refused with the list of known ones") {
  CHECK_THROWS_AS(report_form("report.pdf"), Error);
  CHECK_THROWS_WITH(report_form("json"),
                    "json: --report chooses the form by the extension; end the name in one of "
                    ".json, .csv, .xml, .md, .html, .png");
}

TEST_CASE("TensorFlow Lite's and RPP's files have a line for each tensor") {
  Result result = diff_result({compared_item("a", 0.5), {.name = "b", .status = Status::missing}});
  StringSink sink;
  write_tflite_report(result, sink);
  write_qa_results(result, sink);
  CHECK(sink.text() ==
        "Normalized L2 Error,Normalized Max Diff\na:0.125,0.25\nb:nan,nan\na: FAILED\nb: PASSED\n");
}

TEST_CASE("CSV has a row for each tensor or class, and no formula") {
  CHECK(form_of(diff_result(
                    {compared_item("=1+1", 0.5), {.name = "a,\"b\"", .status = Status::missing}}),
                ".csv") ==
        "name,status,shape,dtype,elements,mismatches,mismatch_percent,atol,rtol,max_abs,rel_l2,"
        "normalized_l2,normalized_max_diff,finding\n"
        "'=1+1,fail,\"[1,3,8,8]\",f32,192,12,6.25,1e-05,0.001,1,0.5,0.125,0.25,\n"
        "\"a,\"\"b\"\"\",missing,[],,,,,,,,,,,\n");
  CHECK(form_of(accuracy_result({"-cat", " @dog"}), ".csv") ==
        "class,name,accuracy,rows\n0,'-cat,100,10\n1,' @dog,50,10\n");
  CHECK(form_of(accuracy_result({}), ".csv") ==
        "class,accuracy,rows,correct,ci95_low,ci95_high\nall,75,2000,1500,73.06,76.85\n");
}

TEST_CASE("JUnit counts its cases, and a run that fails has a case that fails") {
  Result failed_gate = accuracy_result({});
  failed_gate.checks = {{{Metric::accuracy, true, 80}, 75.0, false}};
  failed_gate.is_checked = true;
  failed_gate.pass = false;
  Result unexplained = layered_result(2, 2);
  unexplained.pass = false;
  const std::vector<std::tuple<Result, int, int, int>> cases = {{layered_result(5, 3), 5, 2, 0},
                                                                {layered_result(2, 2), 2, 0, 0},
                                                                {accuracy_result({}), 1, 0, 1},
                                                                {failed_gate, 1, 1, 0},
                                                                {unexplained, 3, 1, 0}};
  for (const auto& [result, tests, failures, skipped] : cases) {
    const std::string xml = form_of(result, ".xml");
    INFO(xml);
    CHECK(contains(
        xml, "tests=\"" + std::to_string(tests) + "\" failures=\"" + std::to_string(failures)));
    CHECK((occurrences(xml, "<testcase ") == tests && occurrences(xml, "<failure ") == failures &&
           occurrences(xml, "<skipped ") == skipped));
  }
}

TEST_CASE("Markdown fits a comment and leads with the cause, however much fails") {
  Result result = layered_result(3000, 2000);
  for (Item& item : result.items) {
    item.name += std::string(5000, '<');
    item.worst.resize(300, {{1, 2, 3, 4}, 1.0, 2.0});
  }
  const std::string markdown = form_of(result, ".md");
  CHECK(markdown.size() < 60'000);
  CHECK(markdown.starts_with("### FAIL: 1,000 of 3,000 tensors fail"));
  CHECK(contains(markdown, "NHWC order"));
}

TEST_CASE("the HTML page of 1,000 failing tensors has every map in under 10 MB") {
  const std::string html = form_of(layered_result(1000, 0, 96), ".html");
  CHECK(html.size() < 10'000'000);
  CHECK(occurrences(html, "data:image/png;base64,iVBORw0KGgo") == 1000);
  CHECK_FALSE(contains(html, "://"));
}

TEST_CASE("the PNG shows the largest error in the scale's top colour, and NaN in red") {
  Item item = compared_item("a", 1);
  item.pictures = std::make_shared<const Pictures>(Pictures{{2, 2, {0, 0, 3, std::nanf("")}}});
  const std::vector<Pixel> pixels = png_pixels(form_of(diff_result({item}), ".png"));
  const auto area = [&](Pixel colour) {
    return static_cast<double>(std::count(pixels.begin(), pixels.end(), colour));
  };
  const double cell = area({253, 231, 37});
  CHECK(cell > 10'000);
  // The legend adds a little of each colour.
  CHECK(area({68, 1, 84}) == Approx(2 * cell).epsilon(0.02));
  CHECK(area({255, 40, 70}) == Approx(cell).epsilon(0.02));
}

TEST_CASE("names stay text in every form") {
  const std::vector<Result> harmless = results_naming("x");
  for (const std::string& name : hostile_names()) {
    const std::vector<Result> results = results_naming(name);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Result& result = results[i];
      INFO(printable(name) << " in result " << i);
      StringSink compatible;
      write_qa_results(result, compatible);
      write_tflite_report(result, compatible);
      CHECK(lines_of(compatible.text()).size() == 2 * result.items.size() + 1);

      std::string text =
          terminal_of(result) + terminal_of(result, {.verbosity = 1}) + compatible.text();
      for (const char* extension : {".json", ".csv", ".xml", ".md", ".html"})
        text += form_of(result, extension);
      text = replaced(text, {{'\n', " "}});
      CHECK((printable(text) == text));

      // A form's own structure is all there is: as many marks of it as with a harmless name.
      const std::vector<std::pair<std::string, std::string>> marks = {
          {".csv", "\n"}, {".xml", "<"},  {".xml", "\""}, {".md", "<"},  {".md", "\n"},
          {".md", " | "}, {".md", "```"}, {".md", "@t"},  {".html", "<"}};
      for (const auto& [extension, mark] : marks) {
        INFO(extension << ' ' << mark);
        CHECK(occurrences(form_of(result, extension), mark) ==
              occurrences(form_of(harmless[i], extension), mark));
      }
      CHECK(page_data_of(form_of(result, ".html"))["assumed"][0] == printable(name));
      CHECK(Json::parse(form_of(result, ".json"))["assumed"][0] ==
            (contains(name, "\xff") ? printable(name) : name));
    }
  }
  CHECK_FALSE(png_pixels(form_of(results_naming(hostile_names()[7]).front(), ".png")).empty());
}

}  // namespace tensoreval::testing
