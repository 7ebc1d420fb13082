// Each kind's fields, on cases small enough to work out by hand.
#include <cmath>

#include "tests/cli/findings/kind_case.h"
#include "tests/support/catch.h"

namespace tensoreval::testing {
namespace {

Array maps() {
  return normal_array({2, 3, 12, 16}, 1);
}

Array as_nhwc(const Array& array) {
  return array.transposed({0, 2, 3, 1});
}

Array counting(const Shape& shape) {
  return normal_array(shape, 0).changed(
      [&](double, const Shape& index) { return ravel(index, shape); });
}

}  // namespace

TEST_CASE("A permutation is named whatever shape TEST declares") {
  const Array g = maps();
  const Array cube = normal_array({4, 4, 4, 4}, 2);
  const Array deep = normal_array({2, 2, 3, 2, 2, 3, 2, 2}, 3);
  const char* const reshaped = R"([{"kind": "permuted", "axes": [0, 3, 1, 2], "rel_l2": 0,
      "shape": null, "fix": ["--test-shape", "2,12,16,3", "--test-permute", "0,3,1,2"]}])";
  check_cases({
      {"the same shape", g, as_nhwc(g).as(g.shape).npy(), reshaped},
      {"none", g, as_nhwc(g).raw(), reshaped},
      {"its own", g, as_nhwc(g).npy(),
       R"([{"kind": "permuted", "axes": [0, 3, 1, 2], "fix": ["--test-permute", "0,3,1,2"]}])"},
      {"equal extents", cube, cube.transposed({0, 3, 1, 2}).npy(), R"([{"axes": [0, 2, 3, 1]}])"},
      {"six elements", counting({2, 3}), counting({2, 3}).transposed({1, 0}).npy(),
       R"([{"kind": "permuted", "axes": [1, 0]}])"},
      {"an axis of 1", g.as({6, 1, 12, 16}), g.as({6, 12, 16, 1}).npy(),
       R"([{"axes": [0, 3, 1, 2]}])"},
      {"eight axes", deep, deep.transposed({0, 1, 5, 3, 4, 2, 6, 7}).npy(),
       R"([{"axes": [0, 1, 5, 3, 4, 2, 6, 7]}])"},
      {"flattened", g.as({2, 576}), as_nhwc(g).as({2, 576}).npy(),
       R"([{"kind": "permuted", "axes": [0, 2, 1], "shape": [2, 192, 3], "rel_l2": 0}])"},
      {"both flat", g.as({1152}), as_nhwc(g).raw(),
       R"([{"axes": [0, 2, 1], "shape": [2, 192, 3]}])"},
      {"only GOLDEN flattened", g.as({2, 576}), as_nhwc(g).npy(),
       R"([{"axes": [0, 3, 1, 2], "shape": [2, 12, 16, 3]}])"},
      {"heads not moved back", g.as({2, 3, 192}), g.transposed({0, 2, 1, 3}).as({2, 3, 192}).npy(),
       R"([{"axes": [0, 2, 1, 3], "shape": [2, 12, 3, 16]}])"},
      {"another shape alone", g, g.as({6, 192}).npy(), "[]"},
  });
}

TEST_CASE("A permutation is named where a raw GOLDEN has taken TEST's shape") {
  const Scratch scratch;
  scratch.write("golden.bin", maps().raw());
  scratch.write("test.npy", as_nhwc(maps()).npy());
  const Json tensor = scratch.run("diff golden.bin test.npy --json").json()["tensors"][0];
  CHECK(finding_of(tensor, "permuted")["fix"] ==
        Json{"--test-permute", "0,3,1,2", "--golden-shape", "2,3,12,16"});
}

TEST_CASE("A NaN that both sides have is not the one named, and --equal-nan is offered") {
  const Scratch scratch;
  scratch.write("one.npy", Array{{4}, {1, NAN, 3, 4}}.npy());
  scratch.write("two.npy", Array{{4}, {1, NAN, 3, NAN}}.npy());
  const Json tensor = scratch.run("diff one.npy two.npy --json").json()["tensors"][0];
  CHECK(finding_of(tensor, "nonfinite")["index"] == Json::array({3}));
  CHECK(contains(scratch.run("diff two.npy two.npy").out, "--equal-nan"));
}

TEST_CASE("A raw file of the wrong size is told of the flags that may mend it") {
  const Scratch scratch;
  scratch.write("full.npy", maps().npy());
  scratch.write("half.bin", maps().raw(DType::f16));
  scratch.write("cut.bin", maps().raw().substr(0, 4000));
  CHECK(contains(scratch.run("diff half.bin full.npy").out, "--golden-dtype"));
  CHECK(contains(scratch.run("diff full.npy cut.bin").out, "TEST's 4000 bytes of f32"));
}

TEST_CASE("Flips, shifts, scales and offsets give their numbers") {
  const Array g = maps();
  const Array bias = g.changed([](double x, const Shape& at) { return x + 0.2 * at[1] - 0.1; });
  const Array sparse =
      normal_array({300, 200}, 5).changed([](double x, const Shape&) { return x > 3.3 ? x : 0; });
  const Array clipped = g.changed([](double x, const Shape&) { return std::min(2 * x + 1, 1.5); });
  check_cases({
      {"BGR", g, g.reversed(1).npy(),
       R"([{"kind": "flipped", "axis": 1, "rel_l2": 0, "fix": ["--test-slice", ":,::-1"]}])"},
      {"nearly all zero", sparse, sparse.reversed(0).npy(), R"([{"kind": "flipped", "axis": 0}])"},
      {"half a turn", g, g.reversed(2).reversed(3).npy(), R"([{"axis": 2}, {"axis": 3}])"},
      {"a reversed ramp", counting({40}), counting({40}).reversed(0).npy(),
       R"([{"kind": "flipped"}])"},
      {"scaled", g, g.affine(255, 0).npy(),
       R"([{"kind": "scaled", "factor": 255, "fix": ["--test-scale", "1/255"]}])"},
      {"a factor near 1", g, g.affine(1.001F, 0).npy(), R"([{"factor": 1.001, "axis": null}])"},
      {"negated", g, g.affine(-3, 0).npy(), R"([{"factor": -3, "fix": ["--test-scale", "-1/3"]}])"},
      {"offset", g, g.affine(1, -128).npy(),
       R"([{"kind": "offset", "value": -128, "fix": ["--test-zero-point", "-128"]}])"},
      {"affine", g, g.affine(0.5, 3).npy(),
       R"([{"kind": "scaled", "factor": 0.5}, {"kind": "offset", "value": 3}])"},
      {"clipped", g, clipped.npy(), R"([{"factor": 2, "fix": null}, {"value": 1}])"},
      {"a missing bias", g, bias.npy(), R"([{"kind": "offset", "axis": 1, "fix": null}])"},
      {"flat shift", g, g.as({1152}).moved({-300}).raw(),
       R"([{"kind": "shifted", "elements": -300, "rel_l2": 0}])"},
      {"a header", g, std::string(16, '\0') + g.raw(), R"([{"elements": 4}])", "--dtype f32"},
      {"one-sided padding", g, g.moved({0, 0, 1, 1}).npy(),
       R"([{"kind": "shifted", "axes": [0, 0, 1, 1], "rel_l2": 0}])"},
      {"one column", g, g.moved({0, 0, 0, 1}).npy(), R"([{"axes": [0, 0, 0, 1]}])"},
      {"NHWC and BGR and 1/255", g, as_nhwc(g.reversed(1).affine(1.0 / 255, 0)).npy(),
       R"([{"kind": "permuted"}, {"kind": "flipped", "axis": 1}, {"kind": "scaled"}])"},
      {"NHWC and a bias", g, as_nhwc(bias).npy(), R"([{"kind": "permuted"}, {"axis": 1}])"},
  });
}

TEST_CASE("Types, byte orders and roundings are named") {
  const Array g = maps();
  const Array pixels = g.changed([](double x, const Shape&) { return std::rint(128 + 30 * x); });
  const Array tiny = g.affine(1e-6, 0);
  const std::string padding(2 * g.count(), '\0');
  check_cases({
      {"i32", pixels, pixels.raw(DType::i32),
       R"([{"kind": "wrong_dtype", "dtype": "i32", "rel_l2": 0, "fix": ["--test-dtype", "i32"]}])"},
      {"bf16 for f16", g, g.raw(DType::bf16), R"([{"dtype": "bf16"}])", "--test-dtype f16"},
      {"half the size", g, g.raw(DType::f16), R"([{"dtype": "f16"}])", "--test-dtype f32"},
      {"half filled", g, g.raw(DType::f16) + padding, R"([{"dtype": "f16"}])"},
      {"u8 and NHWC", pixels, as_nhwc(pixels).raw(DType::u8),
       R"([{"dtype": "u8"}, {"axes": [0, 3, 1, 2]}])", "--test-dtype f32"},
      {"big-endian", g, g.raw(DType::f32, true),
       R"([{"kind": "byte_swapped", "dtype": "f32", "fix": ["--test-endian", "big"]}])"},
      {"bf16", g, g.with_mantissa(7).npy(),
       R"([{"kind": "rounded", "dtype": "bf16", "rel_l2": 0}])"},
      {"truncation is not scaling", g, g.with_mantissa(7, true).npy(), R"([{"dtype": "bf16"}])"},
      {"f16", g, g.raw(DType::f16), R"([{"dtype": "f16"}])", "--test-dtype f16 --exact"},
      {"tf32", tiny, tiny.with_mantissa(10).npy(), R"([{"dtype": "tf32"}])"},
      {"f8e4m3", g, g.raw(DType::f8e4m3), R"([{"dtype": "f8e4m3"}])",
       "--test-dtype f8e4m3 --exact"},
      {"values past a type's range", g.affine(1, 1e6),
       normal_array(g.shape, 9).affine(1, 1e6).npy(), R"([{"kind": "unrelated"}])", "--exact"},
      {"f8e5m2", g, g.with_mantissa(2, true).npy(), R"([{"dtype": "f8e5m2"}])"},
  });
}

TEST_CASE("The place of the error is named") {
  const Array g = maps();
  const auto with = [&](double value, const std::function<bool(const Shape&)>& is_hit) {
    return g.changed([&](double x, const Shape& at) { return is_hit(at) ? value : x; }).npy();
  };
  const auto from = [&](std::int64_t first) {
    return [&g, first](const Shape& at) { return ravel(at, g.shape) >= first; };
  };
  check_cases({
      {"a tail", g, with(0, from(500)), R"([{"kind": "unwritten", "from": 500, "value": 0}])"},
      {"a constant is not scaled", g, with(0, from(0)), R"([{"kind": "unwritten", "from": 0}])"},
      {"zeros of both signs", g, g.changed([](double x, const Shape&) { return 0 * x; }).npy(),
       R"([{"kind": "unwritten", "from": 0, "value": 0}])"},
      {"a tail of NaN", g, with(NAN, from(500)),
       R"([{"from": 500, "value": "nan"}, {"kind": "nonfinite", "index": [0, 2, 7, 4]}])"},
      {"columns", g, with(0, [](const Shape& at) { return at[3] == 2 || at[3] == 9; }),
       R"([{"kind": "region"}, {"kind": "localized", "axis": 3, "indices": [2, 9]}])"},
      {"in a region", g, with(0, [](const Shape& at) { return at[3] == 9; }),
       R"([{"boxes": [0, 2, 0, 3, 2, 12, 9, 10]}, {"axis": 3, "indices": [9]}])",
       "--roi 4,2,10,10"},
      {"a border", g, with(0, [](const Shape& at) { return at[2] % 11 == 0 || at[3] % 15 == 0; }),
       R"([{"kind": "localized", "border": 1}])"},
      {"a lone element is no place", g,
       with(9,
            [](const Shape& at) {
              return at == Shape{1, 1, 5, 5};
            }),
       "[]"},
      {"infinity", g,
       with(INFINITY,
            [](const Shape& at) {
              return at == Shape{1, 0, 3, 2};
            }),
       R"([{"kind": "nonfinite", "index": [1, 0, 3, 2]}])"},
      {"NaN comes before rounding", g,
       g.with_mantissa(7)
           .changed([](double x, const Shape& at) {
             return at == Shape{0, 0, 0, 1} ? NAN : x;
           })
           .npy(),
       R"([{"kind": "nonfinite"}, {"kind": "rounded"}])"},
      {"a single number", {{}, {1}}, Array{{}, {NAN}}.npy(), R"([{"index": []}])"},
  });
}

TEST_CASE("A fix builds on the options that were already given") {
  const Array g = maps();
  const std::string nhwc = as_nhwc(g).as(g.shape).npy();
  const char* const permuted = R"([{"kind": "permuted", "axes": [0, 3, 1, 2], "rel_l2": 0}])";
  const char* const bgr = R"([{"kind": "flipped", "axis": 1, "rel_l2": 0}])";
  const std::vector<KindCase> cases = {
      {"a slice", g, nhwc, permuted, "--slice 1:,:,2:9"},
      {"a region", g, nhwc, permuted, "--roi 1,2,9,8"},
      {"a layout", g, nhwc, permuted, "--layout nchw"},
      {"a wrong permutation", g, as_nhwc(g).npy(), permuted, "--test-permute 0,3,2,1"},
      {"a wrong shape", g, as_nhwc(g).raw(), permuted, "--test-shape 2,16,12,3"},
      {"a wrong layout", g, g.raw(), R"([{"kind": "permuted", "rel_l2": 0}])",
       "--golden-layout nchw --test-layout nhwc"},
      {"a permutation", g, as_nhwc(g.reversed(1)).npy(), bgr, "--test-permute 0,3,1,2"},
      {"two layouts", g, as_nhwc(g.reversed(1)).npy(), bgr,
       "--golden-layout nchw --test-layout nhwc"},
      {"an index", g, g.reversed(2).npy(), bgr, "--slice 1,...,::2"},
      {"an uneven slice", g, g.reversed(3).npy(), R"([{"axis": 3, "rel_l2": 0}])",
       "--slice ...,1:9:3"},
      {"two regions", g, g.reversed(1).npy(), bgr, "--roi 0,0,8,8 --roi 2,2,9,9"},
      {"a scale", g, g.affine(8, 4).npy(), R"([{"factor": 4}, {"value": 1.5}])",
       "--test-scale 0.5 --test-zero-point 1"},
  };
  check_cases(cases);
}

TEST_CASE("Large pairs give the same findings for any number of threads") {
  const Array g = normal_array({1 << 20}, 4);
  Array damaged = g.with_mantissa(12);
  std::fill_n(damaged.values.begin() + 700'000, 64, 50);
  const Scratch scratch;
  scratch.write("golden/place.npy", g.npy());
  scratch.write("test/place.npy", damaged.npy());
  scratch.write("golden/shift.npy", g.npy());
  scratch.write("test/shift.bin", g.raw().substr(4 * 4096) + std::string(4 * 4096, '\0'));
  const Json result = scratch.run("diff golden test --json --threads 1").json();
  CHECK(result == scratch.run("diff golden test --json --threads 5").json());
  const Json place = finding_of(result["tensors"][0], "localized");
  CHECK(place["indices"].size() == 64);
  CHECK(place["indices"][0] == 700'000);
  CHECK(finding_of(result["tensors"][1], "shifted")["elements"] == -4096);
}

TEST_CASE("The fix for a pair of millions of elements gives the stated rel_l2") {
  const Scratch scratch;
  REQUIRE(scratch.run("fill g.npy --shape 5,1000,1000 --pattern normal").exit_code == 0);
  REQUIRE(scratch.run("dump g.npy t.npy --slice :,::-1 --scale 3 --to-dtype f16").exit_code == 0);
  const Json findings = scratch.run("diff g.npy t.npy --json").json()["tensors"][0]["findings"];
  REQUIRE(findings.size() == 2);
  CHECK(findings[0]["fix"] == Json{"--test-slice", ":,::-1", "--test-scale", "1/3"});
  const Json mended =
      scratch.run("diff g.npy t.npy --json --test-slice :,::-1 --test-scale 1/3").json();
  // The two passes add the same squares in different orders.
  CHECK(mended["tensors"][0]["metrics"]["rel_l2"].get<double>() ==
        Approx(findings[0]["rel_l2"].get<double>()).epsilon(1e-9));
}

TEST_CASE("The sample port's bug is traced to its layer and cause") {
  const std::string layers = project_path("data-samples/layers/");
  const Json result = Scratch()
                          .run("diff --json " + layers + "golden.safetensors " + layers +
                               "port_with_bug.safetensors")
                          .json();
  CHECK(has_fields(finding_of(result, "first_divergence"), {{"tensor", "conv2"}}));
  const Json cause = result["tensors"][3]["findings"][0];
  CHECK(has_fields(cause, {{"kind", "permuted"}, {"axes", {0, 3, 1, 2}}}));
  CHECK(contains(cause["message"].get<std::string>(), "NHWC order"));
  CHECK(contains(cause["message"].get<std::string>(), "bf16 rounding"));
  for (const int later : {4, 5, 6, 7}) CHECK(result["tensors"][later]["findings"].empty());
}

TEST_CASE("RPP's flip and brightness are recognised") {
  const std::string copy = corpus_path("rpp/copy_u8_Tensor.bin");
  if (copy.empty()) return skip("TENSOREVAL_CORPUS is not set");
  const auto diff_with = [&](const std::string& name) {
    return Scratch()
        .run("diff --json " + copy + " " + corpus_path("rpp/" + name + "_u8_Tensor.bin") +
             " --dtype u8 --shape 3,150,152,3 --offset 0 --roi 0,0,50,50 --roi 0,0,100,100 --roi "
             "0,0,150,150")
        .json()["tensors"][0];
  };
  CHECK(has_fields(finding_of(diff_with("flip"), "flipped"), {{"axis", 2}, {"rel_l2", 0}}));
  const Json brightness = diff_with("brightness");
  CHECK(has_fields(finding_of(brightness, "scaled"), {{"factor", 1.75}}));
  CHECK(has_fields(finding_of(brightness, "offset"), {{"value", 50}}));
}

}  // namespace tensoreval::testing
