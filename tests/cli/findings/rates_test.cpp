// How often a planted bug is named, and how often a finding is false. Each run is one large set.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <numeric>

#include "tests/cli/findings/planted_bugs.h"
#include "tests/support/catch.h"

namespace tensoreval::testing {
namespace {

constexpr std::uint64_t kSeedOfManual = 1;

std::uint64_t seed_of_rates() {
  const char* const given = std::getenv("TENSOREVAL_SEED");
  return given == nullptr ? kSeedOfManual : std::stoull(given);
}

/// Prints a measured figure. With the manual's seed, the manual must have it in the same words.
void check_figure(const std::string& figure) {
  std::cout << figure << '\n';
  if (seed_of_rates() != kSeedOfManual) return;
  std::ifstream page(project_path("docs/findings.md"));
  const std::string text(std::istreambuf_iterator<char>(page), {});
  INFO("docs/findings.md lacks: " << figure);
  const bool is_in_manual = contains(text, figure);
  CHECK(is_in_manual);
}

struct Tally {
  int named = 0;
  int planted = 0;

  void add(bool is_named) {
    named += is_named ? 1 : 0;
    ++planted;
  }
  [[nodiscard]] std::string text() const {
    return planted == 0 ? "-" : fmt::format("{}/{}", named, planted);
  }
};

struct Plot {
  std::string bug;
  std::string noise;
  std::function<bool(const Json&)> is_named;
};

/// Each tensor is named after its place in the result.
std::vector<Plot> plant_all(const Scratch& scratch, int each) {
  Dice dice(seed_of_rates());
  std::vector<Plot> plots;
  for (const Bug& bug : all_bugs()) {
    for (const std::string& noise : noise_kinds()) {
      for (int made = 0, tried = 0; made < each && tried < 4 * each; ++tried) {
        const Specimen specimen = draw_specimen(noise, dice);
        const std::optional<Planted> planted = bug.plant(specimen, dice);
        if (!planted) continue;
        scratch.write(fmt::format("golden/{}.npy", plots.size()), specimen.clean.npy());
        scratch.write(fmt::format("test/{}{}", plots.size(), planted->extension), planted->file);
        plots.push_back({bug.name, noise, planted->is_named});
        ++made;
      }
    }
  }
  return plots;
}

using TalliesByNoise = std::map<std::string, Tally>;

std::string table_row(const std::string& title, TalliesByNoise& tallies) {
  std::string row = fmt::format("| {} |", title);
  for (const std::string& noise : noise_kinds()) row += fmt::format(" {} |", tallies[noise].text());
  return row;
}

/// Runs all fixes at once, each as a rule for its tensor. Returns how many there were.
int check_fixes(const Scratch& scratch, const std::string& command, const Json& tensors) {
  std::string rules;
  std::map<std::size_t, double> promised;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Json& findings = tensors[i].at("findings");
    if (findings.empty() || !findings[0].contains("fix")) continue;
    const auto fix = findings[0]["fix"].get<std::vector<std::string>>();
    rules += fmt::format("[[rule]]\nmatch = \"{}\"\n", i);
    for (std::size_t word = 0; word < fix.size(); word += 2) {
      rules += fmt::format("{} = \"{}\"\n", fix[word].substr(2), fix[word + 1]);
    }
    promised[i] = findings[0].at("rel_l2").get<double>();
  }
  scratch.write("fixes.toml", rules);
  const Json mended =
      scratch.run(command + " --rules fixes.toml --no-explain").json().at("tensors");
  for (const auto& promise : promised) {
    INFO(tensors[promise.first].at("findings"));
    CHECK(mended[promise.first].at("metrics").at("rel_l2") == promise.second);
  }
  return static_cast<int>(promised.size());
}

/// Of the same shape and any scale: another part of the samples, or random numbers.
Array unrelated_to(const Specimen& specimen, Dice& dice) {
  Array other = normal_array(specimen.clean.shape, dice.between(0, 1 << 30));
  if (dice.between(0, 1) == 0) {
    const Array source = draw_specimen(specimen.noise == "jpeg" ? "bf16" : "jpeg", dice).clean;
    for (std::int64_t i = 0; i < other.count(); ++i)
      other.values[i] = source.values[i % source.count()];
  }
  const auto factor = dice.pick<double>({1, 1, 0.001, 300});
  return other.affine(factor, dice.pick<double>({0, 0, 100}));
}

/// A tensor and the same with noise, or a pair of unrelated tensors, some of them tiny.
std::pair<Array, Array> innocent_pair(int number, Dice& dice) {
  if (number % 5 == 4) {
    const Shape shape = {dice.between(1, 4), dice.between(1, 6)};
    const double mean = dice.pick<double>({0, 3});
    return {normal_array(shape, 2 * number).affine(1, mean),
            normal_array(shape, 2 * number + 1).affine(dice.pick<double>({1, 50}), mean)};
  }
  const Specimen specimen = draw_specimen(noise_kinds()[number / 5 % 4], dice);
  if (number % 5 >= 2) return {specimen.clean, unrelated_to(specimen, dice)};
  const double size = specimen.clean.rms() * dice.pick<double>({1e-4, 0.01, 0.3});
  const auto jitter = [&](double value, const Shape&) { return value + size * dice.signed_unit(); };
  return {specimen.clean,
          specimen.noise == "none" ? specimen.clean.changed(jitter) : specimen.noisy};
}

/// The findings that are true of an innocent pair, worked out from its values.
std::vector<std::string> true_findings(const Array& golden, const Array& test) {
  std::vector<std::string> findings;
  const auto [least, most] = std::minmax_element(golden.values.begin(), golden.values.end());
  if (-*least > 10 * std::max<double>(1e-6, *most)) findings.emplace_back("negative_golden");
  // The bf16 port's first layer is its input, rounded.
  if (test.values != golden.values && test.values == golden.with_mantissa(7).values)
    findings.emplace_back("rounded bf16");
  return findings;
}

double correlation_of(const Array& golden, const Array& test) {
  const auto centred = [](const Array& array) {
    const double sum = std::accumulate(array.values.begin(), array.values.end(), 0.0);
    return array.affine(1, -sum / static_cast<double>(array.count()));
  };
  const Array g = centred(golden);
  const Array t = centred(test);
  const double products =
      std::inner_product(g.values.begin(), g.values.end(), t.values.begin(), 0.0);
  return products / static_cast<double>(g.count()) / g.rms() / t.rms();
}

/// In the form and the order of true_findings.
std::vector<std::string> reported_findings(const Json& tensor) {
  std::vector<std::string> findings;
  for (const Json& finding : tensor.at("findings")) {
    // These two only say what the error is like.
    if (finding["kind"] == "unrelated" || finding["kind"] == "one_step") continue;
    findings.push_back(finding.at("kind").get<std::string>());
    if (finding.contains("dtype")) findings.back() += " " + finding["dtype"].get<std::string>();
  }
  std::sort(findings.begin(), findings.end());
  return findings;
}

}  // namespace

TEST_CASE("Planted bugs are named as often as the manual says, and every fix gives its rel_l2") {
  const Scratch scratch;
  const std::vector<Plot> plots = plant_all(scratch, 15);
  const std::string command = "diff golden test --dtype f32 --json";
  const Json tensors = scratch.run(command).json().at("tensors");
  REQUIRE(tensors.size() == plots.size());

  std::map<std::string, TalliesByNoise> tallies;
  Tally all;
  int misnamed = 0;
  for (std::size_t i = 0; i < plots.size(); ++i) {
    const bool is_named = plots[i].is_named(tensors[i]);
    tallies[plots[i].bug][plots[i].noise].add(is_named);
    all.add(is_named);
    if (is_named) continue;
    const Json& findings = tensors[i].at("findings");
    const auto is_explanation = [](const Json& finding) { return finding.contains("rel_l2"); };
    misnamed += std::any_of(findings.begin(), findings.end(), is_explanation) ? 1 : 0;
    std::cout << fmt::format("missed: {} on {}, {}, rel_l2 {}: {}\n", plots[i].bug, plots[i].noise,
                             tensors[i].at("shape").dump(),
                             tensors[i].value("/metrics/rel_l2"_json_pointer, Json()).dump(),
                             findings.dump());
  }
  for (const Bug& bug : all_bugs()) check_figure(table_row(bug.name, tallies[bug.name]));
  check_figure(
      fmt::format("| Bugs named | {} ({:.1f}%) |", all.text(), 100.0 * all.named / all.planted));
  check_figure(fmt::format("| Bugs given a wrong explanation | {} |", misnamed));
  check_figure(fmt::format("| Fixes run, each giving exactly its stated `rel_l2` | {} |",
                           check_fixes(scratch, command, tensors)));
}

TEST_CASE("A thousand pairs with plain noise or unrelated data get only true findings") {
  constexpr int kPairs = 1000;
  const Scratch scratch;
  Dice dice(seed_of_rates());
  std::vector<std::vector<std::string>> truths;
  std::vector<double> correlations;
  for (int number = 0; number < kPairs; ++number) {
    const auto [golden, test] = innocent_pair(number, dice);
    scratch.write(fmt::format("golden/{}.npy", number), golden.npy());
    scratch.write(fmt::format("test/{}.npy", number), test.npy());
    truths.push_back(true_findings(golden, test));
    correlations.push_back(correlation_of(golden, test));
  }
  const Json result = scratch.run("diff golden test --exact --json").json();
  const Json& tensors = result.at("tensors");
  REQUIRE(tensors.size() == truths.size());

  std::map<std::string, int> counts;
  for (std::size_t i = 0; i < truths.size(); ++i) {
    INFO("pair " << i << ' ' << tensors[i].at("shape") << ' ' << tensors[i].at("findings"));
    CHECK(reported_findings(tensors[i]) == truths[i]);
    if (!finding_of(tensors[i], "unrelated").is_null()) CHECK(std::abs(correlations[i]) < 0.5);
    if (!finding_of(tensors[i], "one_step").is_null()) CHECK(correlations[i] > 0.9);
    for (const std::string& finding : truths[i]) ++counts[finding];
  }
  check_figure(fmt::format("| Pairs that differ, and so are searched | {}/{} |",
                           result.at("metrics").at("failed").get<int>(), kPairs));
  check_figure(fmt::format("| `rounded` to bf16, where TEST is exactly that | {} |",
                           counts["rounded bf16"]));
  check_figure(fmt::format("| `negative_golden`, where GOLDEN meets its condition | {} |",
                           counts["negative_golden"]));
}

}  // namespace tensoreval::testing
