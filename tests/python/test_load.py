"""te.load, and files that say that they are captures."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
import tensoreval as te
from support import normal, program, program_json, python


def test_a_set_keeps_its_names_order_and_types():
    saved = {
        "z": np.asfortranarray(normal(3, 4)),
        "a": np.arange(5, dtype=">i2"),
        "scalar": np.array(True),
        "empty": np.zeros((0, 3), np.float16),
    }
    np.savez_compressed("set.npz", **saved)
    loaded = te.load("set.npz")
    assert list(loaded) == list(saved)
    for name, values in saved.items():
        native = values.astype(values.dtype.newbyteorder("="))
        np.testing.assert_array_equal(loaded[name], native, strict=True)
    assert loaded["z"].flags.writeable
    assert list(te.load("set.npz", only="a")) == ["a"]


def test_bfloat16_comes_as_ml_dtypes_or_else_as_float32():
    values = np.array([1.5, -3e30], ml_dtypes.bfloat16)
    safetensors.numpy.save_file({"w": values}, "w.safetensors")
    np.testing.assert_array_equal(te.load("w.safetensors")["w"], values, strict=True)
    printed = python("""
        import sys
        sys.modules["ml_dtypes"] = None
        import tensoreval as te
        values = te.load("w.safetensors")["w"]
        print(values.dtype, values.tolist())
    """)
    assert printed == f"float32 {values.astype(np.float32).tolist()}"


def test_reading_options_apply():
    stored = np.arange(6, dtype=np.int8)
    stored.tofile("q.bin")
    loaded = te.load("q.bin", dtype=np.dtype("int8"), shape=(2, 3), scale=0.5, zero_point=1)
    np.testing.assert_array_equal(loaded["q"], (stored.reshape(2, 3) - 1) / 2)


def test_a_guess_gives_a_warning():
    normal(64).tofile("out.bin")
    with pytest.warns(UserWarning, match="assumed.*f32"):
        np.testing.assert_array_equal(te.load("out.bin", shape=64)["out"], normal(64))


@pytest.mark.parametrize(
    ("path", "message"), [("absent.npy", "absent.npy"), (np.zeros(2), "takes a path")]
)
def test_what_is_no_file_is_refused(path, message):
    with pytest.raises(te.Error, match=message):
        te.load(path)


@pytest.fixture
def capture_with_sorted_names():
    """The error starts at `b`. Without the mark, sorted names would be no order."""
    golden = {name: normal(8, 32, seed=seed) for seed, name in enumerate("abc")}
    test = {name: values * (1 if name == "a" else 1.5) for name, values in golden.items()}
    safetensors.numpy.save_file(golden, "golden.safetensors", {"tensoreval": "capture"})
    safetensors.numpy.save_file(golden, "plain.safetensors", {"format": "capture"})
    safetensors.numpy.save_file(test, "test.safetensors")
    return "golden.safetensors", "test.safetensors"


def judges(result):
    return {tensor.get("judge") for tensor in result["tensors"]}


def test_a_capture_is_a_trace_without_the_flag(capture_with_sorted_names):
    golden, test = capture_with_sorted_names
    assert program("diff", golden, test, "-q").stdout == "FAIL  the error starts at b\n"
    assert judges(program_json("diff", "plain.safetensors", test)) == {None}
    assert judges(program_json("diff", test, golden)) == {None}
    assert judges(program_json("diff", f"{golden}:b", test)) == {None}
    assert judges(json.loads(te.diff(golden, test, trace=False).to_json())) == {None}
    assert te.diff(golden, test, gates_only=True, max={"rel_l2": 1})


def test_shards_of_a_capture_merge_as_a_trace(capture_with_sorted_names):
    files = capture_with_sorted_names
    whole = program_json("diff", *files)
    for shard in range(2):
        program("diff", *files, "--shard", f"{shard}/2", "--partial", "{}.part")
    assert program_json("merge", "0.part", "1.part") == whole
    for file in files:
        Path(file).unlink()
    assert judges(program_json("merge", "0.part", "1.part")) == {"trace"}
