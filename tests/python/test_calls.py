"""Options, results and messages."""

import copy
import html
import json
import math
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import tensoreval as te
from support import SAMPLES, normal, program, program_json

LAYERS = SAMPLES / "layers"
LOGITS = SAMPLES / "logits"
IMAGES = SAMPLES / "images"


@pytest.mark.parametrize(
    ("command", "files", "options", "flags"),
    [
        (
            "diff",
            [LAYERS / "golden.safetensors", LAYERS / "port_with_bug.safetensors"],
            {"skip": ["fc*", "input"], "max": {"rel_l2": 0.01}, "worst": 2, "atol": None},
            "--skip fc* --skip input --max rel_l2=0.01 --worst 2",
        ),
        (
            "accuracy",
            [LOGITS / "lenet_int8.npy", SAMPLES / "labels.txt"],
            {"top_k": np.int64(2), "loss": True, "min": "accuracy=50"},
            "--top-k 2 --loss --min accuracy=50 --no-files",
        ),
        (
            "psnr",
            [IMAGES / "golden.npy", IMAGES / "degraded.npy"],
            {"ssim": True, "threshold": 25.5, "roi": (1, 2, 20, 16)},
            "--ssim --threshold 25.5 --roi 1,2,20,16 --no-files",
        ),
        (
            "stats",
            [LOGITS / "mlp_f16.npy"],
            {"slice": np.s_[10:20, ::-2], "dtype": np.float16, "permute": np.array([1, 0])},
            "--slice 10:20,::-2 --dtype f16 --permute 1,0",
        ),
    ],
)
def test_the_result_is_the_programs(command, files, options, flags):
    result = getattr(te, command)(*files, **options)
    assert json.loads(result.to_json()) == program_json(command, *files, *flags.split())


def test_metrics_agree_with_numpy():
    golden, test = normal(50, 40), normal(50, 40)
    test[3, 7] += 2
    difference = test.astype(np.float64) - golden
    result = te.diff(golden, test)
    assert (result.passed, bool(result), result.is_checked) == (False, False, True)
    assert result.metrics["mismatches"] == 1
    assert result.metrics["max_abs"] == np.abs(difference).max()
    rel_l2 = np.linalg.norm(difference) / np.linalg.norm(golden.astype(np.float64))
    assert result.metrics["rel_l2"] == pytest.approx(rel_l2, rel=1e-12)
    assert result.tensors["golden"].worst == [((3, 7), golden[3, 7], test[3, 7])]


def test_accuracy_and_psnr_agree_with_numpy():
    scores, labels = normal(200, 5), np.arange(200) % 5
    right = scores.argmax(1) == labels
    assert te.accuracy(scores, labels.tolist()).metrics["correct"] == right.sum()
    assert te.accuracy(scores, labels, mask=right).metrics["accuracy"] == 100
    image = np.full((16, 16), 100, np.uint8)
    assert te.psnr(image, image + 5).metrics["psnr"] == pytest.approx(20 * math.log10(255 / 5))


def test_what_is_not_checked_does_not_pass():
    result = te.stats([1.0, math.inf])
    assert (result.passed, result.is_checked) == (False, False)
    assert not te.psnr([[1, 2]], [[1, 2]], peak=3).is_checked
    assert te.stats([1.0, 2.0], max={"nan": 0})


def test_non_finite_numbers_are_floats():
    assert te.diff([1.0, 2.0], [1.0, 2.0]).metrics["sqnr_db"] == math.inf
    (worst,) = te.diff([1.0, 2.0], [1.0, math.nan]).tensors["golden"].worst
    assert math.isnan(worst.test)


def test_assert_close_takes_the_actual_value_first():
    # Only the expected value scales rtol.
    te.assert_close([1.0], [2.0], atol=0, rtol=0.5)
    with pytest.raises(AssertionError, match="FAIL.*\n *expected against actual"):
        te.assert_close([2.0], [1.0], atol=0, rtol=0.5)


def test_a_baseline_may_be_an_array_or_an_earlier_result():
    exact, noise = normal(64, 64), 1e-3 * normal(64, 64, seed=1)
    te.assert_close(exact + noise, exact, baseline=exact - noise)
    with pytest.raises(AssertionError, match="error_ratio 3"):
        te.assert_close(exact + 3 * noise, exact, baseline=exact - noise)
    te.diff(exact, exact + noise).save("earlier.json")
    te.assert_close(exact - noise, exact, baseline="earlier.json")


def test_rules_are_values_or_a_file():
    golden = {"a": normal(8), "b": normal(8)}
    test = {name: values + 0.5 for name, values in golden.items()}
    Path("rules.toml").write_text('[[rule]]\nmatch = "a"\natol = 1\n')
    for rules in ("rules.toml", [{"match": "a", "atol": 1}]):
        tensors = te.diff(golden, test, rules=rules).tensors
        assert [item.status for item in tensors.values()] == ["pass", "fail"]


def test_other_shapes_of_option():
    x = normal(4)
    assert te.diff({"a.w": x}, {"b.w": x}, rename={"^b": "a"})
    Path("table.csv").write_text("p,q,r\n1,2,3\n4,5,6\n")
    assert te.diff([[1, 3], [4, 6]], "table.csv", test_column=["p", "r"], test_header=True)
    Path("frame.yuv").write_bytes(bytes(8))
    assert te.stats("frame.yuv", pixel_format="gray", size=(4, 2)).metrics["elements"] == 8


def test_a_findings_fields_are_attributes_and_its_fix_is_keywords():
    golden = normal(8, 9, 10)
    test = golden.transpose(0, 2, 1).copy()
    result = te.diff(golden, test)
    finding = result.findings[0]
    assert (finding.kind, finding.fix) == ("permuted", {"test_permute": (0, 2, 1)})
    assert "Try: test_permute=(0, 2, 1)" in str(result)
    assert te.diff(golden, test, **finding.fix)
    assert te.diff(golden, 4 * golden).findings[0].factor == 4
    with pytest.raises(AttributeError, match="has no field 'factor'"):
        _ = finding.factor


def test_a_suggestion_for_one_tensor_can_be_pasted():
    golden = {"a b[0]": normal(40, 40), "c": normal(4)}
    test = {**golden, "a b[0]": 2 * golden["a b[0]"]}
    (keywords,) = re.findall("Try: (.*)", str(te.diff(golden, test)))
    assert te.diff(golden, test, **eval(f"dict({keywords})"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"equal_nann": True}, "equal_nann= is not an option .* did you mean equal_nan=True?"),
        ({"atol": -1}, "^atol: '-1' is not"),
        ({"atol": object()}, "^atol: a value of type object"),
        ({"threads": 0}, "^threads: 0 is not between"),
        ({"max": {"kl_mean": 1}}, "needs logits=True$"),
        ({"gates_only": True}, "add a min= or max=$"),
        ({"only": "nothing"}, "^only='nothing' matches no tensor"),
        ({"test_dtype": "f16"}, "contradicts dtype='f16'"),
        ({"rules": [{"match": "*", "atoll": 1}]}, "^rule 1: 'atoll' is not"),
        ({"rules": {"match": "*"}}, "^rules: give a path, or a list"),
        ({"report": "report.doc"}, "^report.doc: a report's extension"),
    ],
)
def test_errors_spell_options_as_keywords(options, message):
    with pytest.raises(te.Error, match=message):
        te.diff(normal(4), normal(4), **options)


def test_a_files_name_is_not_respelled():
    with pytest.raises(te.Error, match="^run--atol.npy: "):
        te.diff("run--atol.npy", [1])


def test_the_text_is_the_programs():
    files = LAYERS / "golden.safetensors", LAYERS / "port.safetensors"
    assert str(te.diff(*files, quiet=True)) == program("diff", *files, "-q").stdout.strip()
    assert "verbose=True shows all" in str(te.diff(*[[normal(2)] * 50] * 2))
    assert "shows all" not in str(te.diff(*[[normal(2)] * 50] * 2, verbose=True))


def test_reports_are_saved_and_shown(tmp_path):
    result = te.diff({"<b>": normal(8)}, {"<b>": normal(8) + 1}, report=["a.html", "a.json"])
    result.save(tmp_path / "b.html")
    assert json.loads(Path("a.json").read_text())["pass"] is False
    (page,) = re.findall('<iframe srcdoc="([^"<]*)"', result._repr_html_())
    assert html.unescape(page) == Path("a.html").read_text() == Path("b.html").read_text()
    with pytest.raises(te.Error, match="absent/b.html"):
        result.save("absent/b.html")


def test_a_result_can_be_copied_but_not_pickled():
    result = te.diff([1], [2])
    copies = copy.copy(result), copy.deepcopy(result)
    with pytest.raises(TypeError, match="to_json"):
        pickle.dumps(result)
    del result
    assert [str(twin)[:4] for twin in copies] == ["FAIL", "FAIL"]


def test_the_version_is_the_programs():
    assert te.__version__ in program("--version").stdout.split()
