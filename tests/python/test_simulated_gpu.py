"""Arrays on a GPU, in the build of the package whose CUDA is the simulation."""

import os
import textwrap
from pathlib import Path

import tensoreval as te
from support import python

PRELUDE = """
import ctypes
import numpy as np
import tensoreval as te
from tensoreval._array import CUDA, Array
from tensoreval._native import library

library.te_simulated_stream.restype = library.te_simulated_upload.restype = ctypes.c_void_p
library.te_simulated_upload.argtypes = ctypes.c_void_p, ctypes.c_int64, ctypes.c_void_p

def on_gpu(values):
    stream = library.te_simulated_stream()
    address = library.te_simulated_upload(values.ctypes.data, values.nbytes, stream)
    strides = tuple(stride // values.itemsize for stride in values.strides)
    return Array(values, address, values.dtype.name, values.shape, strides, (CUDA, 0), stream)

values = np.random.default_rng(0).standard_normal((48, 48), np.float32)
"""


def simulated(code):
    package = Path(te.__file__).parents[1].with_name("python-simulated")
    return python(PRELUDE + textwrap.dedent(code), env=os.environ | {"PYTHONPATH": str(package)})


def test_arrays_are_measured_on_their_gpu_once_each_stream_is_done():
    code = """
        import json
        test = {"a": on_gpu(values), "b": on_gpu(values + 1), "c": values}
        result = te.diff({"a": values, "b": values + 1, "c": on_gpu(values)}, test, exact=True)
        print(result.passed, json.loads(result.to_json())["device"])
        print(json.loads(te.diff(values, values).to_json())["device"])
    """
    assert simulated(code).split() == ["True", "cuda:0", "cpu"]


def test_a_failure_on_the_gpu_is_explained():
    code = "print(te.diff(on_gpu(values), on_gpu(values.T)).findings[0].kind)"
    assert simulated(code) == "permuted"


def test_a_golden_is_written_from_the_gpu():
    code = """
        from pathlib import Path
        from tensoreval._golden import Golden, Usage
        Golden(Path("out"), True, Usage()).check(on_gpu(values.T))
        print((te.load("out.safetensors")["output"] == values.T).all())
    """
    assert simulated(code) == "True"
