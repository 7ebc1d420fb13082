"""The pytest plug-in, in sessions of its own."""

import numpy as np
import pytest
import safetensors.numpy

TESTS = """
import os
import numpy as np
import pytest

SHIFT = float(os.environ.get("SHIFT", 0))

def test_set(golden):
    golden.check({"z": np.arange(6.0).reshape(2, 3).T + SHIFT, "a": [np.int8([1, 2, 3])]})

def test_loose(golden):
    golden.check(np.ones(3) + SHIFT, atol=2)

class TestGroup:
    @pytest.mark.parametrize("text", ["a/b", "a_b"])
    def test_several(self, golden, text):
        golden.check([ord(text[1])])
        golden.check([2])
        golden.check([3], "third")
"""


@pytest.fixture
def run(pytester):
    pytester.makepyfile(test_port=TESTS)
    return lambda *words: pytester.runpytest("-p", "tensoreval.pytest_plugin", *words)


@pytest.fixture
def folder(pytester):
    return pytester.path / "goldens/test_port"


def listed(outcome, title):
    text = outcome.stdout.str().partition(f"= {title} =")[2].split("\n=")[0]
    return [line.removeprefix("goldens/") for line in text.splitlines()[1:]]


def test_a_missing_golden_fails_and_is_not_written(run, folder):
    outcome = run()
    outcome.assert_outcomes(failed=4)
    outcome.stdout.fnmatch_lines(["*test_set.safetensors is missing; `pytest --update-goldens`*"])
    assert not folder.exists()


def test_goldens_are_plain_files_beside_the_test(run, folder):
    run("--update-goldens").assert_outcomes(passed=4)
    run().assert_outcomes(passed=4)
    saved = safetensors.numpy.load_file(folder / "test_set.safetensors")
    np.testing.assert_array_equal(saved["z"], np.arange(6.0).reshape(2, 3).T, strict=True)
    np.testing.assert_array_equal(saved["a.0"], np.int8([1, 2, 3]), strict=True)
    assert len(list(folder.iterdir())) == 8
    assert (folder / "TestGroup.test_several[a_b]@third.safetensors").exists()


def test_only_those_that_fail_are_rewritten(run, folder, monkeypatch):
    run("--update-goldens")
    loose = (folder / "test_loose.safetensors").read_bytes()
    monkeypatch.setenv("SHIFT", "1")
    outcome = run()
    outcome.assert_outcomes(passed=3, failed=1)
    outcome.stdout.fnmatch_lines(["*FAIL  1 of 2 tensors fails: z"])
    assert listed(run("--update-goldens"), "goldens written") == ["test_port/test_set.safetensors"]
    assert (folder / "test_loose.safetensors").read_bytes() == loose
    run().assert_outcomes(passed=4)


def test_a_damaged_golden_is_an_error_until_it_is_rewritten(run, folder):
    run("--update-goldens")
    (folder / "test_set.safetensors").write_bytes(b"damaged")
    run().stdout.fnmatch_lines(["E *tensoreval.Error: *test_set.safetensors*"])
    run("--update-goldens").assert_outcomes(passed=4)


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ("[float('nan')]", "would not match itself"),
        ("[5.0], atoll=1", "atoll= is not an option"),
        ("{'a.b': 1, 'a': {'b': 2}}", "have one name"),
    ],
)
def test_a_bad_check_leaves_its_golden_alone(run, pytester, folder, check, message):
    run("--update-goldens")
    before = (folder / "test_loose.safetensors").read_bytes()
    pytester.makepyfile(test_port=f"def test_loose(golden): golden.check({check})")
    outcome = run("--update-goldens")
    outcome.assert_outcomes(failed=1)
    assert message in outcome.stdout.str()
    assert (folder / "test_loose.safetensors").read_bytes() == before


@pytest.mark.parametrize("workers", ["0", "2"])
def test_unused_goldens_are_listed(run, folder, workers):
    assert len(listed(run("--update-goldens", "-n", workers), "goldens written")) == 8
    stale = [
        "test_gone/test_x.safetensors",
        "test_port/test_renamed.safetensors",
        "test_port/test_set@2.safetensors",
    ]
    for name in stale:
        (folder.parent / name).parent.mkdir(exist_ok=True)
        (folder.parent / name).touch()
    outcome = run("-n", workers)
    outcome.assert_outcomes(passed=4)
    assert listed(outcome, "goldens that no test used") == stale


@pytest.mark.parametrize(
    "words", [["-k", "loose"], ["test_port.py::test_loose"], ["-x"], ["--collect-only"], ["--lf"]]
)
def test_a_golden_whose_test_did_not_run_is_not_unused(run, monkeypatch, words):
    run("--update-goldens")
    monkeypatch.setenv("SHIFT", "1")
    run()
    outcome = run(*words)
    assert outcome.ret in (0, 1)
    assert "no test used" not in outcome.stdout.str()
