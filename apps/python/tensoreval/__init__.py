"""Compare tensors: are they the same, how much does it matter, and why do they differ?

An input is a path, an array, or a mapping or sequence of them, nested. Options are the long flags
of the `tensoreval` program, with underscores.
"""

from ._capture import capture
from ._compare import compare
from ._error import Error
from ._evaluate import accuracy, assert_close, diff, psnr, stats
from ._load import load
from ._native import version as _version
from ._onnx import capture_onnx
from ._result import Finding, Item, Mismatch, Result
from ._trace import Trace

__version__ = _version()

__all__ = [
    "Error",
    "Finding",
    "Item",
    "Mismatch",
    "Result",
    "Trace",
    "accuracy",
    "assert_close",
    "capture",
    "capture_onnx",
    "compare",
    "diff",
    "load",
    "psnr",
    "stats",
]
