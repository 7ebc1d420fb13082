#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "lib/result/metric_info.h"
#include "tests/cli/findings/cause_cases.h"
#include "tests/cli/findings/planted_bugs.h"
#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace tensoreval::testing {
namespace {

/// Checks the keywords that the result's schema uses, and throws on any other. Debian's one C++
/// validator would bring Qt with it.
class Schema {
 public:
  /// As users get it: open to the keys and names of later releases.
  static Schema published() {
    return Schema(Json::parse(std::ifstream(project_path("docs/result.schema.json"))));
  }

  /// Also refuses the keys and names that the file does not describe.
  static Schema strict() {
    Schema schema = published();
    forbid_additions(schema.root_);
    return schema;
  }

  [[nodiscard]] const Json& root() const { return root_; }
  /// Empty when the value is valid.
  [[nodiscard]] std::string fault_of(const Json& value) const { return fault(root_, value); }

 private:
  explicit Schema(Json root) : root_(std::move(root)) {}

  static void forbid_additions(Json& part) {
    if (!part.is_structured()) return;
    for (Json& member : part) forbid_additions(member);
    if (part.contains("examples")) part["enum"] = part["examples"];
    if (part.contains("type") && part["type"] == "object")
      part.emplace("additionalProperties", false);
  }

  static bool has_type(const Json& value, const Json& type) {
    if (type.is_array()) {
      return std::any_of(type.begin(), type.end(),
                         [&](const Json& one) { return has_type(value, one); });
    }
    return type == "integer" ? value.is_number_integer() : type == value.type_name();
  }

  [[nodiscard]] std::string fault(const Json& schema, const Json& value) const {
    if (schema.is_boolean()) return schema == true ? "" : "is not allowed";
    for (const auto& [keyword, argument] : schema.items()) {
      if (!holds(keyword, argument, value)) return "breaks " + keyword + ": " + argument.dump();
    }
    for (const Json* other : further_schemas(schema, value)) {
      if (std::string found = fault(*other, value); !found.empty()) return found;
    }
    return value.is_structured() ? member_fault(schema, value) : "";
  }

  [[nodiscard]] bool holds(const std::string& keyword, const Json& argument,
                           const Json& value) const {
    const auto is_met = [&](const Json& option) { return fault(option, value).empty(); };
    const auto is_there = [&](const Json& key) { return value.contains(key.get<std::string>()); };
    if (keyword == "type") return has_type(value, argument);
    if (keyword == "const") return value == argument;
    if (keyword == "enum")
      return std::find(argument.begin(), argument.end(), value) != argument.end();
    if (keyword == "minimum") return value >= argument;
    if (keyword == "required") return std::all_of(argument.begin(), argument.end(), is_there);
    if (keyword == "anyOf") return std::any_of(argument.begin(), argument.end(), is_met);
    static const std::set<std::string> kOthers = {
        "$schema",      "$defs", "title", "description", "examples",   "$ref",
        "allOf",        "if",    "then",  "items",       "properties", "additionalProperties",
        "propertyNames"};
    if (!kOthers.contains(keyword)) throw std::logic_error("unknown keyword " + keyword);
    return true;
  }

  [[nodiscard]] std::vector<const Json*> further_schemas(const Json& schema,
                                                         const Json& value) const {
    std::vector<const Json*> schemas;
    if (schema.contains("$ref"))
      schemas.push_back(&root_.at(Json::json_pointer(schema["$ref"].get<std::string>().substr(1))));
    if (schema.contains("if") && fault(schema["if"], value).empty())
      schemas.push_back(&schema["then"]);
    if (schema.contains("allOf")) {
      for (const Json& part : schema["allOf"]) schemas.push_back(&part);
    }
    return schemas;
  }

  [[nodiscard]] std::string member_fault(const Json& schema, const Json& value) const {
    const char* rest = value.is_array() ? "items" : "additionalProperties";
    for (const auto& [key, member] : value.items()) {
      std::string found;
      if (schema.contains("properties") && schema["properties"].contains(key)) {
        found = fault(schema["properties"][key], member);
      } else if (schema.contains(rest)) {
        found = fault(schema[rest], member);
      }
      if (found.empty() && schema.contains("propertyNames"))
        found = fault(schema["propertyNames"], key);
      if (!found.empty()) return found.insert(0, key + ' ');
    }
    return "";
  }

  Json root_;
};

using Change = std::pair<std::string, Json>;

Json with_change(Json result, const Change& change) {
  result[Json::json_pointer(change.first)] = change.second;
  return result;
}

/// Has a gate, a mismatch and a finding.
Json failed_diff() {
  const Scratch scratch;
  scratch.write("a.txt", "-1,-2\n");
  scratch.write("b.txt", "-1,-3\n");
  return scratch.run("diff a.txt b.txt --max max_abs=0 --json").json();
}

/// Each bug once, in the folders golden and test.
void plant_each_bug(const Scratch& scratch) {
  Dice dice(1);
  for (const Bug& bug : all_bugs()) {
    for (int tried = 0; tried < 100; ++tried) {
      const Specimen specimen = draw_specimen("none", dice);
      const std::optional<Planted> planted = bug.plant(specimen, dice);
      if (!planted) continue;
      scratch.write(fmt::format("golden/{}.npy", bug.name), specimen.clean.npy());
      scratch.write(fmt::format("test/{}{}", bug.name, planted->extension), planted->file);
      break;
    }
  }
}

void collect_finding_kinds(const Json& part, std::set<std::string>& kinds) {
  if (!part.is_structured()) return;
  if (part.contains("kind")) kinds.insert(part["kind"].get<std::string>());
  for (const Json& member : part) collect_finding_kinds(member, kinds);
}

}  // namespace

TEST_CASE("the schema describes all that the commands write, with every kind of finding") {
  const Scratch scratch;
  scratch.write("a.txt", "same:1,2\nnan:1,2\nlonger:1,2\nmissing:1\nzeros:1,2\nnegative:-1,-2\n");
  scratch.write("b.txt", "same:1,2\nnan:1,nan\nlonger:1,2,3\nextra:1\nzeros:0,0\nnegative:-1,-3\n");
  REQUIRE(scratch.shell("ln -s " + project_path("data-samples") + "/* .").exit_code == 0);
  plant_each_bug(scratch);
  scratch.write_npy("dim.npy", DType::u16, {2, 2}, {1, 2, 3, 1000});
  scratch.write_npy("level.npy", DType::f32, {999}, std::vector(999, 1.0));
  scratch.write_npy("leaning.npy", DType::f32, {999}, std::vector(999, 1.000003));
  scratch.write_npy("zeros.npy", DType::f32, {999}, std::vector(999, 0.0));
  const std::vector<std::string> commands = {
      "diff golden test --dtype f32",
      "diff layers/golden.safetensors layers/port_with_bug.safetensors --min cosine=0.9",
      "diff logits/lenet_f32.npy logits/lenet_int8.npy --logits",
      "diff a.txt b.txt --allow-missing --atol 5",
      "diff transformer/golden.safetensors transformer/port.safetensors",
      "diff transformer/golden.safetensors transformer/port_with_bug.safetensors --trace",
      "diff golden test --dtype f32 --trace --baseline golden",
      "diff level.npy leaning.npy",
      "diff level.npy leaning.npy --baseline zeros.npy",
      "accuracy logits/lenet_int8.npy labels.txt --min accuracy=0.95",
      "accuracy logits/lenet_int8.npy labels.txt --per-class --names class_names.txt",
      "accuracy logits/lenet_int8.npy labels.txt --loss --baseline logits/mlp_f32.npy --min top1=5",
      "accuracy logits/lenet_f32.npy labels.txt --ignore-label 9 --label-offset 1",
      "top5 logits/lenet_f32.npy labels.txt",
      "psnr images/golden.npy images/degraded.npy --ssim --threshold 99 --max violation_rate=100",
      "psnr images/golden.npy images/golden.npy",
      "psnr dim.npy dim.npy",
      "stats images/golden.npy --per-image --max nan=0",
      "stats b.txt",
      "print logits/lenet_f32.npy --slice :2",
      "print layers/golden.safetensors",
      "dump logits/lenet_f32.npy out.npy --to-dtype u8",
      "fill out.bin --shape 2,3 --value 1",
  };
  const Schema schema = Schema::strict();
  std::set<std::string> kinds;
  const auto check = [&](const std::string& command) {
    INFO(command);
    const Json result = scratch.run(command).json();
    const std::string fault = schema.fault_of(result);
    INFO(fault);
    CHECK(fault.empty());
    collect_finding_kinds(result, kinds);
  };
  for (const std::string& command : commands) check(command + " --json");
  for (const auto cases :
       {padding_cases, reordering_cases, range_cases, function_cases, place_cases, symptom_cases}) {
    for (const KindCase& each : cases()) check(write_case(scratch, each));
  }
  for (const BlockBug bug : {BlockBug::exchanged, BlockBug::no_residual})
    check(write_block(scratch, bug));
  check(write_next_token_scores(scratch));
  const Json& listed = schema.root().at("/$defs/finding/properties/kind/examples"_json_pointer);
  CHECK(kinds == listed.get<std::set<std::string>>());
}

TEST_CASE("the schema admits what a later release may add, and its strict form does not") {
  const Json result = failed_diff();
  const Schema published = Schema::published();
  const Schema strict = Schema::strict();
  REQUIRE(strict.fault_of(result).empty());
  const std::vector<Change> additions = {{"/later", 1},
                                         {"/metrics/later", 1},
                                         {"/tensors/0/later", "text"},
                                         {"/tensors/0/metrics/later", "inf"},
                                         {"/tensors/0/checks/0/later", true},
                                         {"/tensors/0/checks/0/metric", "later"},
                                         {"/tensors/0/worst/0/later", 1},
                                         {"/tensors/0/findings/0/later", 1},
                                         {"/tensors/0/findings/0/kind", "later"}};
  for (const Change& addition : additions) {
    INFO(addition.first);
    CHECK(published.fault_of(with_change(result, addition)).empty());
    CHECK_FALSE(strict.fault_of(with_change(result, addition)).empty());
  }
}

TEST_CASE("no object of the schema forbids added keys") {
  const Json keywords = Schema::published().root().flatten();
  for (const auto& keyword : keywords.items()) {
    INFO(keyword.key());
    CHECK_FALSE(keyword.key().ends_with("/additionalProperties"));
  }
}

TEST_CASE("the schema refuses a wrong type or value") {
  const Json result = failed_diff();
  const Schema schema = Schema::published();
  REQUIRE(schema.fault_of(result).empty());
  const std::vector<Change> changes = {{"/schema", 2},
                                       {"/pass", "no"},
                                       {"/metrics/later", "many"},
                                       {"/tensors/0/status", "ok"},
                                       {"/tensors/0/metrics/max_abs", "NaN"},
                                       {"/tensors/0/checks/0/metric", 1},
                                       {"/tensors/0/findings/0/kind", 1},
                                       {"/tensors/0/worst/0/index/0", -1},
                                       {"/command", "psnr"}};
  for (const Change& change : changes) {
    INFO(change.first);
    CHECK_FALSE(schema.fault_of(with_change(result, change)).empty());
  }
}

TEST_CASE("the schema refuses a result without a required key") {
  const Json result = failed_diff();
  const Schema schema = Schema::published();
  for (const std::string path :
       {"/schema", "/pass", "/metrics", "/tensors", "/tensors/0/name", "/tensors/0/worst",
        "/tensors/0/worst/0/index", "/tensors/0/checks/0/max", "/tensors/0/findings/0/kind"}) {
    INFO(path);
    const Json removal = Json::array({{{"op", "remove"}, {"path", path}}});
    CHECK_FALSE(schema.fault_of(result.patch(removal)).empty());
  }
}

TEST_CASE("the schema names every metric") {
  Json names;
  for (const MetricInfo& info : all_metrics()) names.push_back(std::string(info.name));
  CHECK(Schema::published().root()["$defs"]["metric_name"]["examples"] == names);
}

}  // namespace tensoreval::testing
