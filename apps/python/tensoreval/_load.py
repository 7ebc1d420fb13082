"""Copies tensors out of files, in any format that the program reads."""

import ctypes
import importlib.util
import json
import math
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._array import DTYPES, Array, dense_strides
from ._call import Call
from ._error import Error, require
from ._native import Handle, checked, library, text_from
from ._nesting import is_path
from ._spelling import respelled, respelling_errors

if TYPE_CHECKING:
    from numpy.typing import NDArray

_ML_DTYPES = ("bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz")


@dataclass
class Copies:
    # Dense, and each owned by a bytearray.
    arrays: dict[str, Array]
    is_set: bool
    assumed: list[str]
    skipped: list[str]


def _copy_out(call: Call, widened: tuple[str, ...] = ()) -> Copies:
    file = call.run(lambda: Handle(library.te_file_open(call.address), library.te_file_free))
    contents = json.loads(text_from(library.te_file_description, file.address))

    def copy(index: int, dtype: str, shape: tuple[int, ...]) -> Array:
        memory = bytearray(math.prod(shape) * DTYPES[dtype][0])
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory)) if memory else 0
        checked(library.te_file_copy(file.address, call.address, index, dtype.encode(), address))
        return Array(memory, address, dtype, shape, dense_strides(shape))

    def copy_all() -> dict[str, Array]:
        return {
            tensor["name"]: copy(
                index,
                "float32" if tensor["dtype"] in widened else tensor["dtype"],
                tuple(tensor["shape"]),
            )
            for index, tensor in enumerate(contents["tensors"])
        }

    return Copies(call.run(copy_all), contents["is_set"], contents["assumed"], contents["skipped"])


def read_file(path: Any, options: Mapping[str, Any], widened: tuple[str, ...] = ()) -> Copies:
    """The types in `widened` come as float32."""
    with respelling_errors("load"):
        call = Call("load")
        call.add_path("file", path)
        call.add_options(options)
        return _copy_out(call, widened)


def dense(array: Array, label: str) -> Array:
    """The array itself if it is in C order without gaps, and else a copy that is."""
    if array.is_on_host and array.address and array.strides == dense_strides(array.shape):
        return array
    with respelling_errors("load"):
        call = Call("load")
        call.add_array("file", label, array)
        return _copy_out(call).arrays.popitem()[1]


def load(path: "str | os.PathLike[str]", **options: Any) -> "dict[str, NDArray[Any]]":
    """Reads a file or a folder into NumPy arrays, by name and in the file's order.

    The options are those that read and choose tensors, such as `only`, `dtype` and `shape`.
    Quantised blocks come as float32, and so do bfloat16 and float8 unless ml_dtypes is installed.
    Whatever is assumed or skipped gives a warning.
    """
    if not is_path(path):
        raise Error(f"load() takes a path, and not a {type(path).__name__}")
    numpy = require("numpy", "load()")
    has_ml_dtypes = importlib.util.find_spec("ml_dtypes") is not None
    file = read_file(path, options, () if has_ml_dtypes else _ML_DTYPES)
    for heading, phrases in (("assumed", file.assumed), ("skipped", file.skipped)):
        for phrase in phrases:
            warnings.warn(f"{heading} {respelled(phrase, 'load')}", stacklevel=2)

    def as_numpy(array: Array) -> Any:
        home = require("ml_dtypes", array.dtype) if array.dtype in _ML_DTYPES else None
        dtype = getattr(home, array.dtype) if home else array.dtype
        return numpy.frombuffer(array.owner, dtype).reshape(array.shape)

    return {name: as_numpy(array) for name, array in file.arrays.items()}
