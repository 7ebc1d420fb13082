#include "tests/cli/findings/cause_cases.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace tensoreval::testing {
namespace {

using Where = std::function<bool(const Shape&)>;

Array matrix() {
  return normal_array({48, 80}, 11);
}

/// With the noise of bf16, stored as f32.
std::string noisy(const Array& array) {
  return array.with_mantissa(7).npy();
}

Array mapped(const Array& array, const std::function<double(double)>& function) {
  return array.changed([&](double x, const Shape&) { return function(x); });
}

/// Each value comes from the index that `move` makes of its own.
Array gathered(const Array& array, const std::function<void(Shape&)>& move) {
  return array.changed([&](double, Shape at) {
    move(at);
    return array.values[ravel(at, array.shape)];
  });
}

/// In a tensor of this shape, from `origin` on, among 9s.
Array embedded(const Array& array, const Shape& shape, Shape origin = {}) {
  origin.resize(shape.size());
  return normal_array(shape, 0).changed([&](double, Shape at) {
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      at[axis] -= origin[axis];
      if (at[axis] < 0 || at[axis] >= array.shape[axis]) return 9.0F;
    }
    return array.values[ravel(at, array.shape)];
  });
}

Array replaced(const Array& array, const Where& where, const std::function<double(double)>& with) {
  return array.changed([&](double x, const Shape& at) { return where(at) ? with(x) : x; });
}

Array zeroed(const Array& array, const Where& where) {
  return replaced(array, where, [](double) { return 0; });
}

bool is_in_tile(const Shape& at) {
  return at[0] / 16 == 1 && at[1] / 16 == 3;
}

Array softmax_of(const Array& rows) {
  const Array powers = mapped(rows, [](double x) { return std::exp(x); });
  return powers.changed([&](double x, const Shape& at) {
    const auto row = powers.values.begin() + at[0] * rows.shape[1];
    return x / std::accumulate(row, row + rows.shape[1], 0.0);
  });
}

/// A smooth picture of `side` pixels a side.
Array picture(std::int64_t side) {
  return normal_array({side, side, 3}, 0).changed([&](double, const Shape& at) {
    const double step = 96.0 / static_cast<double>(side);
    return std::rint(127 + 120 * std::sin(at[1] * step / 17 + at[2]) * std::cos(at[0] * step / 23));
  });
}

Array sum_of(const Array& left, const Array& right) {
  return left.changed(
      [&](double x, const Shape& at) { return x + right.values[ravel(at, left.shape)]; });
}

}  // namespace

std::vector<KindCase> padding_cases() {
  const Array g = matrix();
  const Array maps = normal_array({1, 6, 5, 5}, 12);
  const Array in_blocks =
      embedded(maps, {1, 8, 5, 5}).as({1, 2, 4, 5, 5}).transposed({0, 1, 3, 4, 2});
  const Array pitched = embedded(g, {48, 88}).as({48 * 88}).part({{0}, {g.count()}});
  return {
      {"a longer axis", g, embedded(g, {48, 128}).npy(),
       R"([{"kind": "padded", "fix": ["--test-slice", ":,:80"], "with_fix": "pass"}])"},
      {"bf16 saved as f32", g, noisy(embedded(g, {48, 128})),
       R"([{"fix": ["--test-slice", ":,:80", "--tolerance", "bf16"], "with_fix": "pass"}])"},
      {"too much noise to pass", g, embedded(g, {48, 128}).with_mantissa(4).npy(),
       R"([{"kind": "padded", "with_fix": "fail"}])"},
      {"in front", g, embedded(g, {53, 80}, {5, 0}).npy(), R"([{"fix": ["--test-slice", "5:"]}])"},
      {"whole tiles, raw", g, embedded(g, {64, 128}).raw(),
       R"([{"fix": ["--test-shape", "64,128", "--test-slice", ":48,:80"]}])"},
      {"planes with a pitch", maps, embedded(maps.as({6, 25}), {6, 28}).raw(),
       R"([{"kind": "padded", "pitch": 28, "with_fix": "pass"}])"},
      {"channels in blocks", maps, in_blocks.raw(),
       R"([{"kind": "padded", "fix": ["--test-layout", "nchw4c"], "with_fix": "pass"}])"},
      {"NHWC, of another type", maps,
       embedded(maps, {1, 8, 5, 5}).transposed({0, 2, 3, 1}).raw(DType::f16),
       R"([{"dtype": "f16"}, {"kind": "padded"}, {"axes": [0, 3, 1, 2], "with_fix": "pass"}])"},
      {"BGRA", picture(24), embedded(picture(24).reversed(2), {24, 24, 4}).npy(),
       R"([{"kind": "padded"}, {"kind": "flipped", "axis": 2, "with_fix": "pass"}])"},
      {"the last row alone", g, g.part({{47, 0}, {1, 80}}).npy(),
       R"([{"kind": "padded", "fix": ["--golden-slice", "47:"], "with_fix": "pass"}])"},
      {"read as dense", g, noisy(pitched.as(g.shape)),
       R"([{"kind": "padded", "pitch": 88, "fix": null}])"},
  };
}

std::vector<KindCase> reordering_cases() {
  const Array g = matrix();
  const Array heads = normal_array({2, 5, 8, 16}, 13);
  const Array boxes = normal_array({60, 6}, 14);
  const auto with_heads = [&](Shape order) {
    return noisy(gathered(heads, [&](Shape& at) { at[1] = order[at[1]]; }));
  };
  return {
      {"gate and up", g, noisy(gathered(g, [](Shape& at) { at[0] = (at[0] + 24) % 48; })),
       R"([{"kind": "reordered", "axis": 0, "block": 24, "order": [1, 0], "fix": null}])"},
      {"nibbles", g, noisy(gathered(g, [](Shape& at) { at[1] ^= 1; })),
       R"([{"kind": "reordered", "axis": 1, "block": 1, "order": [1, 0]}])"},
      {"heads", heads, with_heads({3, 1, 0, 4, 2}), R"([{"axis": 1, "order": [3, 1, 0, 4, 2]}])"},
      {"a repeated head", heads, with_heads({0, 0, 0, 3, 3}), R"([{"order": [0, 0, 0, 3, 3]}])"},
      {"tied rows", boxes,
       gathered(boxes, [](Shape& at) { at[0] = at[0] / 2 == 6 ? at[0] ^ 1 : at[0]; }).npy(),
       R"([{"kind": "reordered", "fix": ["--any-order", "0"], "with_fix": "pass"}])"},
      {"a batch of lists", boxes.as({3, 20, 6}),
       gathered(boxes.as({3, 20, 6}), [](Shape& at) { at[1] = (at[1] * 7 + at[0] * 3) % 20; })
           .npy(),
       R"([{"kind": "reordered", "fix": ["--any-order", "1"], "with_fix": "pass"}])"},
  };
}

std::vector<KindCase> range_cases() {
  const Array g = matrix();
  const Array large = g.affine(3e4, 0);
  const Array tiny = g.affine(2e-4, 0);
  const Array whole = mapped(g, [](double x) { return std::rint(80 * x); });
  const Array pixels = mapped(whole, [](double x) { return std::abs(x) + 100; });
  const auto clamped = [](const Array& array, double low, double high) {
    return mapped(array, [&](double x) { return std::clamp(x, low, high); });
  };
  const auto wrapped = [](const Array& array, double lowest) {
    return mapped(array, [&](double x) { return x - 256 * std::floor((x - lowest) / 256); }).npy();
  };
  const Array codes = mapped(g, [](double x) { return std::rint(x / 0.0371234 + 117); });
  return {
      {"saturated", g, noisy(clamped(g, -2, 1.5)),
       R"([{"kind": "clipped", "low": -2, "high": 1.5, "dtype": null}])"},
      {"not clamped", clamped(g, -9, 1), noisy(g), R"([{"high": 1, "low": null}])"},
      {"saturated in f16", large, clamped(large, -65504, 65504).with_mantissa(10).npy(),
       R"([{"kind": "clipped", "high": 65504, "dtype": "f16"}])"},
      {"overflowed in f16", large,
       mapped(large, [](double x) { return std::abs(x) < 65520 ? x : x * HUGE_VAL; }).npy(),
       R"([{"kind": "clipped", "low": -65504, "high": 65504, "dtype": "f16"},
           {"kind": "nonfinite"}])"},
      {"saturated in i8", whole, clamped(whole, -128, 127).npy(),
       R"([{"low": -128, "high": 127, "dtype": "i8"}])"},
      {"wrapped", whole, wrapped(whole, -128), R"([{"kind": "wrapped", "dtype": "i8"}])"},
      {"wrapped, not saturated", clamped(pixels, 0, 255), wrapped(pixels, 0),
       R"([{"kind": "wrapped", "dtype": "u8"}])"},
      {"subnormals flushed", tiny,
       mapped(tiny, [](double x) { return std::abs(x) < 0x1p-14 ? 0 : x; }).with_mantissa(10).npy(),
       R"([{"kind": "flushed", "dtype": "f16", "below": 6.103515625e-05}])"},
      {"too small for f16", g.affine(1e-7, 0),
       mapped(g.affine(1e-7, 0), [](double x) { return std::rint(x * 0x1p24) * 0x1p-24; }).npy(),
       R"([{"kind": "flushed", "dtype": "f16"}])"},
      {"native u8, transposed", g, codes.transposed({1, 0}).raw(DType::u8),
       R"([{"dtype": "u8"}, {"axes": [1, 0]}, {"kind": "scaled"},
           {"value": 117, "with_fix": "pass"}])"},
      {"native u8, of an odd size", g.part({{0, 0}, {47, 79}}),
       codes.part({{0, 0}, {47, 79}}).raw(DType::u8),
       R"([{"dtype": "u8"}, {"kind": "scaled"}, {"value": 117, "with_fix": "pass"}])"},
  };
}

std::vector<KindCase> function_cases() {
  const Array g = matrix().affine(3, 0);
  const Array logs = mapped(softmax_of(g), [](double x) { return std::log(x); });
  const Array squashed = mapped(g, [](double x) { return 1 / (1 + std::exp(-x)); });
  return {
      {"softmax", g, noisy(softmax_of(g)),
       R"([{"kind": "function", "name": "softmax", "axis": 1, "applied_by": "test"}])"},
      {"over the first axis", g.transposed({1, 0}), noisy(softmax_of(g).transposed({1, 0})),
       R"([{"name": "softmax", "axis": 0}])"},
      {"log_softmax is no offset", g, logs.npy(), R"([{"name": "log_softmax"}])"},
      {"no sigmoid", squashed, noisy(g), R"([{"name": "sigmoid", "applied_by": "golden"}])"},
      {"ReLU", g, noisy(mapped(g, [](double x) { return std::max(x, 0.0); })),
       R"([{"name": "relu"}])"},
  };
}

std::vector<KindCase> place_cases() {
  const Array g = matrix();
  const Array heads = normal_array({1, 8, 16, 32}, 16);
  const auto spoilt = [](const Array& array, const Where& where) {
    const Array noise = normal_array(array.shape, 17);
    return noisy(sum_of(array, zeroed(noise, [&](const Shape& at) { return !where(at); })));
  };
  const auto masked = [&](std::int64_t reach) {
    return replaced(
        g, [&](const Shape& at) { return at[1] > at[0] + reach; },
        [](double) { return -HUGE_VAL; });
  };
  return {
      {"a tile", g, noisy(zeroed(g, is_in_tile)),
       R"([{"kind": "region", "boxes": [16, 32, 48, 64], "holds": "zero"}, {"axis": 1}])"},
      {"twice", g, noisy(replaced(g, is_in_tile, [](double x) { return 2 * x; })),
       R"([{"boxes": [16, 32, 48, 64], "holds": "multiple", "factor": 2}, {"axis": 1}])"},
      {"a fill value", g, noisy(replaced(g, is_in_tile, [](double) { return NAN; })),
       R"([{"holds": "constant", "value": "nan"}, {"kind": "nonfinite"}, {"kind": "rounded"}])"},
      {"tiles on a diagonal", g,
       spoilt(g, [](const Shape& at) { return at[0] < 32 && at[0] / 16 == at[1] / 16; }),
       R"([{"boxes": [0, 16, 0, 16, 16, 32, 16, 32], "holds": "other"}])"},
      {"the far edges", g,
       noisy(zeroed(g, [](const Shape& at) { return at[0] >= 32 || at[1] >= 64; })),
       R"([{"kind": "region", "holds": "zero"}])"},
      {"a lane", g, spoilt(g, [](const Shape& at) { return at[1] % 16 == 15; }),
       R"([{"kind": "region", "axis": 1, "period": 16, "phase": 15}, {"kind": "localized"}])"},
      {"half of the heads", heads,
       spoilt(heads, [](const Shape& at) { return at[1] == 1 || at[1] / 2 == 2 || at[1] == 7; }),
       R"([{"boxes": [0, 1, 1, 2, 0, 16, 0, 32, 0, 1, 4, 6, 0, 16, 0, 32,
                      0, 1, 7, 8, 0, 16, 0, 32]}])"},
      {"the first token", g, spoilt(g, [](const Shape& at) { return at[0] > 0; }),
       R"([{"kind": "by_position", "axis": 0, "right": "first", "positions": 1}])"},
      {"the last token", g, spoilt(g, [](const Shape& at) { return at[0] < 47; }),
       R"([{"kind": "by_position", "axis": 0, "right": "last"}])"},
      {"a mask that only GOLDEN has", masked(0), masked(80).npy(),
       R"([{"kind": "nonfinite", "index": [0, 1]}])"},
  };
}

std::vector<KindCase> symptom_cases() {
  const Array g = matrix();
  const Array other = normal_array(g.shape, 15);
  const auto codes = [&](double nudge) {
    return mapped(sum_of(g.affine(30, 0), other.affine(nudge, 0)),
                  [](double x) { return std::rint(x); });
  };
  return {
      {"rounded twice", codes(0), codes(0.02).npy(), R"([{"kind": "one_step"}])"},
      {"dequantised", codes(0).affine(0.031, 0), codes(0.02).affine(0.031, 0).npy(),
       R"([{"kind": "one_step"}])"},
      {"tf32", g, sum_of(g, other.affine(3e-4, 0)).npy(),
       R"([{"kind": "precision", "dtype": "tf32"}])"},
      {"bf16", g, sum_of(g, other.affine(2.5e-3, 0)).npy(), R"([{"dtype": "bf16"}])"},
      {"leaning", g, sum_of(g.affine(1 - 1e-3, 0), other.affine(1e-3, 0)).npy(),
       R"([{"kind": "biased"}])"},
      {"other inputs", g, other.npy(), R"([{"kind": "unrelated"}])"},
  };
}

std::vector<KindCase> misleading_cases() {
  const Array g = matrix();
  const Array uneven =
      g.changed([](double x, const Shape& at) { return at[0] == 9 ? x / 1e4 : x; });
  std::mt19937 random(3);
  const Array garbage = replaced(g, is_in_tile, [&](double x) {
    return std::ldexp(x, static_cast<int>(random() % 200) - 100);
  });
  const auto sorted = [](Array array) {
    std::sort(array.values.begin(), array.values.end());
    return array;
  };
  const Array positive = mapped(g, [](double x) { return x + 4; });
  return {
      {"alpha is no shift", picture(48), embedded(picture(48), {48, 48, 4}).npy(),
       R"([{"kind": "padded", "with_fix": "pass"}])"},
      {"a resize is no padding", picture(48), picture(50).npy(), "[]"},
      {"interleaved rows are no pitch", g,
       gathered(g, [](Shape& at) { at[0] = at[0] % 2 * 24 + at[0] / 2; }).through_int8().npy(),
       R"([{"kind": "permuted"}])"},
      {"zeros are no rounding", g.affine(1e-4, 0), g.affine(0, 0).npy(),
       R"([{"kind": "unwritten", "from": 0}])"},
      {"a quiet row is no rounding", uneven,
       zeroed(uneven, [](const Shape& at) { return at[0] == 9; }).raw(DType::bf16),
       R"([{"kind": "region", "boxes": [9, 10, 0, 80], "holds": "zero"}])", "--test-dtype bf16"},
      {"garbage is no factor for each row", g, garbage.npy(),
       R"([{"kind": "region", "holds": "garbage"}])"},
      {"a tail is no clipping", positive,
       noisy(zeroed(positive, [](const Shape& at) { return at[0] >= 20; })),
       R"([{"kind": "unwritten", "from": 1600}])"},
      {"two rising curves are not proportional", sorted(normal_array({64}, 1)),
       sorted(normal_array({64}, 2)).affine(300, 0).npy(), "[]"},
  };
}

std::string write_block(const Scratch& scratch, BlockBug bug) {
  const auto output = [](std::uint64_t seed) { return normal_array({1, 12, 64}, seed); };
  const auto write = [&](const std::string& folder, bool is_test) {
    const auto has = [&](BlockBug which) { return is_test && bug == which; };
    const Array gate = output(has(BlockBug::exchanged) ? 4 : 3);
    const Array activated = mapped(gate, [&](double x) {
      return has(BlockBug::activation) ? x * (1 + std::erf(x / std::numbers::sqrt2)) / 2
                                       : x / (1 + std::exp(-x));
    });
    const Array attention = output(2).affine(has(BlockBug::attention_twice) ? 2 : 1, 0);
    const Array stream = sum_of(output(1), attention).affine(has(BlockBug::no_residual) ? 0 : 1, 0);
    const std::vector<std::pair<std::string, Array>> outputs = {
        {"0_input", output(1)},
        {"1_attention", output(2)},
        {"2_gate", gate},
        {"3_activation", activated},
        {"4_up", output(has(BlockBug::exchanged) ? 3 : 4)},
        {"5_down", output(5)},
        {"6_block", sum_of(stream, output(5))}};
    for (const auto& [name, array] : outputs) {
      scratch.write(fmt::format("{}/{}.{}", folder, name, is_test ? "bin" : "npy"),
                    is_test ? array.raw(DType::bf16) : array.npy());
    }
  };
  write("block", false);
  write("port", true);
  return "diff block port --test-dtype bf16 --trace --json";
}

std::string write_next_token_scores(const Scratch& scratch) {
  std::mt19937 random(5);
  const Array labels = mapped(normal_array({4, 50}, 0), [&](double) { return random() % 20; });
  const Array scores = normal_array({4, 50, 20}, 6).changed([&](double x, const Shape& at) {
    const bool is_next = at[1] < 49 && labels.values[at[0] * 50 + at[1] + 1] == at[2];
    return is_next ? 20 : x;
  });
  scratch.write("next.npy", scores.npy());
  scratch.write_npy("tokens.npy", DType::i64, labels.shape,
                    {labels.values.begin(), labels.values.end()});
  return "accuracy next.npy tokens.npy --json";
}

}  // namespace tensoreval::testing
