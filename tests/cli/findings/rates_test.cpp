// How often a planted bug is named, and how often a finding is false. Each run is one large set.
#include <fmt/core.h>

#include <cstdlib>
#include <map>

#include "tests/cli/findings/planted_bugs.h"
#include "tests/support/catch.h"

namespace tensoreval::testing {
namespace {

std::uint64_t seed_of_rates() {
  const char* const given = std::getenv("TENSOREVAL_SEED");
  return given == nullptr ? 1 : std::stoull(given);
}

struct Tally {
  int named = 0;
  int planted = 0;

  void add(bool is_named) {
    named += is_named ? 1 : 0;
    ++planted;
  }
  [[nodiscard]] std::string text() const {
    return planted == 0 ? "" : fmt::format("{}/{}", named, planted);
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

void print_rates(std::map<std::string, std::map<std::string, Tally>>& tallies) {
  std::cout << fmt::format("{:26}", "named, by noise");
  for (const std::string& noise : noise_kinds()) std::cout << fmt::format("{:>8}", noise);
  for (const Bug& bug : all_bugs()) {
    std::cout << fmt::format("\n{:26}", bug.name);
    for (const std::string& noise : noise_kinds()) {
      std::cout << fmt::format("{:>8}", tallies[bug.name][noise].text());
    }
  }
  std::cout << '\n';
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
  return other.affine(dice.pick<double>({1, 1, 0.001, 300}), dice.pick<double>({0, 0, 100}));
}

/// Noise that is no rounding of GOLDEN, or a pair of unrelated tensors, some of them tiny.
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

}  // namespace

TEST_CASE("At least 95% of planted bugs are named, and every fix gives what it promises") {
  const Scratch scratch;
  const std::vector<Plot> plots = plant_all(scratch, 15);
  const std::string command = "diff golden test --dtype f32 --json";
  const Json tensors = scratch.run(command).json().at("tensors");
  REQUIRE(tensors.size() == plots.size());

  std::map<std::string, std::map<std::string, Tally>> tallies;
  Tally all;
  for (std::size_t i = 0; i < plots.size(); ++i) {
    const bool is_named = plots[i].is_named(tensors[i]);
    tallies[plots[i].bug][plots[i].noise].add(is_named);
    all.add(is_named);
    if (is_named) continue;
    std::cout << fmt::format("missed: {} on {}, {}, rel_l2 {}: {}\n", plots[i].bug, plots[i].noise,
                             tensors[i].at("shape").dump(),
                             tensors[i].value("/metrics/rel_l2"_json_pointer, Json()).dump(),
                             tensors[i].at("findings").dump());
  }
  print_rates(tallies);
  const int fixes = check_fixes(scratch, command, tensors);
  std::cout << fmt::format("named {} ({:.1f}%); {} fixes run\n", all.text(),
                           100.0 * all.named / all.planted, fixes);
  CHECK(all.named >= 0.95 * all.planted);
  CHECK(fixes > all.planted / 3);
}

TEST_CASE("A thousand pairs with plain noise or unrelated data get no explanation") {
  constexpr int kPairs = 1000;
  const Scratch scratch;
  Dice dice(seed_of_rates());
  for (int number = 0; number < kPairs; ++number) {
    const auto [golden, test] = innocent_pair(number, dice);
    scratch.write(fmt::format("golden/{}.npy", number), golden.npy());
    scratch.write(fmt::format("test/{}.npy", number), test.npy());
  }
  const Json result = scratch.run("diff golden test --exact --json").json();
  CHECK(result.at("metrics").at("failed") > kPairs * 0.98);

  int explained = 0;
  int placed = 0;
  for (const Json& tensor : result.at("tensors")) {
    for (const Json& finding : tensor.at("findings")) {
      // The bf16 port's first layer is its input, rounded.
      if (finding.at("kind") == "negative_golden" || finding.value("dtype", "") == "bf16") continue;
      ++(finding.contains("rel_l2") ? explained : placed);
      std::cout << tensor.at("name") << tensor.at("shape") << finding << '\n';
    }
  }
  std::cout << fmt::format("{} pairs: {} false explanations, {} findings of a place\n", kPairs,
                           explained, placed);
  CHECK(explained == 0);
  // Where the error lies is a fact, also when noise put it there; but it must not be common.
  CHECK(placed <= kPairs / 100);
}

}  // namespace tensoreval::testing
