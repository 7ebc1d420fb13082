"""Finds the memory of each kind of array. It copies only what cannot be read in place.

NumPy and PyTorch are asked directly, since their DLPack refuses some arrays (ml_dtypes,
requires_grad, the conj bit) and misstates others (masks, the neg bit).
"""

import array
import functools
import numbers
import operator
import sys
from typing import Any

from ._array import COMPLEX_PARTS, CPU, DTYPES, Array, Unreadable, dense_strides
from ._dlpack import dlpack_array
from ._error import require

_NUMPY_PROTOCOLS = ("__array_interface__", "__array__")


@functools.lru_cache(maxsize=64)
def _wider_type(dtype: str) -> str | None:
    """What a small type that the library lacks is read as, here and in files. Nothing is lost."""
    if dtype in DTYPES or dtype.endswith("_x2"):
        return None
    if dtype.startswith(("float8_", "float6_", "float4_")):
        return "float32"
    return {"int2": "int8", "int4": "int8", "uint2": "uint8", "uint4": "uint8"}.get(dtype)


@functools.lru_cache(maxsize=64)
def _name_of(dtype: Any) -> str:
    """Cached, since NumPy takes microseconds over it."""
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.")


def _numpy_array(value: Any) -> Array:
    masked = sys.modules.get("numpy.ma")
    dtype = _name_of(value.dtype)
    if wider := _wider_type(dtype):
        value, dtype = value.astype(wider), wider
    if dtype not in DTYPES and dtype not in COMPLEX_PARTS:
        raise Unreadable(f"the type {value.dtype} cannot be read; convert it to another")
    if masked and masked.is_masked(value):
        raise Unreadable("some of its values are masked; pass its filled() or compressed() values")
    size = value.itemsize
    if not (value.dtype.isnative and value.flags.aligned) or any(s % size for s in value.strides):
        value = value.astype(value.dtype.newbyteorder("="), order="C")
    strides = tuple([stride // size for stride in value.strides])
    return Array(value, value.ctypes.data, dtype, value.shape, strides)


def _require_plain(tensor: Any, torch: Any) -> None:
    if tensor.is_nested:
        raise Unreadable("it is a nested tensor; pass its unbind()")
    if tensor.layout is not torch.strided:
        raise Unreadable(f"its layout is {tensor.layout}; pass its to_dense()")
    if tensor.is_quantized:
        raise Unreadable("it is quantised; pass its dequantize()")
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise Unreadable(f"a {type(tensor).__name__} has no values of its own; pass a plain tensor")
    if tensor.is_meta:
        raise Unreadable("it is on the meta device, and has no values")


def _torch_array(tensor: Any, torch: Any) -> Array:
    _require_plain(tensor, torch)
    try:
        if tensor.is_conj() or tensor.is_neg():
            tensor = tensor.detach().resolve_conj().resolve_neg()
        if wider := _wider_type(_name_of(tensor.dtype)):
            tensor = tensor.detach().to(getattr(torch, wider))
        address, storage = tensor.data_ptr(), tensor.untyped_storage()
        shape, strides = tuple(tensor.shape), tensor.stride()
        device = (CPU, 0) if tensor.is_cpu else tuple(map(int, tensor.__dlpack_device__()))
    except (RuntimeError, ValueError) as error:
        raise Unreadable(f"PyTorch gives no access to its values: {error}") from error
    # Sharded training frees the storage of tensors that keep their shape.
    last = tensor.storage_offset() + sum(map(operator.mul, shape, strides)) - sum(strides)
    if 0 not in shape and (last + 1) * tensor.element_size() > storage.nbytes():
        raise Unreadable("its storage has been freed, or is smaller than its shape")
    stream = torch.cuda.current_stream(tensor.device).cuda_stream if tensor.is_cuda else 0
    dtype = _name_of(tensor.dtype)
    return Array(storage, address, dtype, shape, strides, (device[0], device[1]), stream)


def _through_numpy(value: Any) -> Array:
    numpy = require("numpy", f"reading a {type(value).__name__}")
    try:
        converted = numpy.asanyarray(value)
    except Exception as error:
        raise Unreadable(f"NumPy cannot read it: {error}") from error
    return _numpy_array(converted)


def _foreign_array(value: Any) -> Array:
    try:
        return dlpack_array(value)
    except Unreadable:
        # JAX has types that DLPack lacks, and arrays that are spread over devices.
        if any(hasattr(type(value), protocol) for protocol in _NUMPY_PROTOCOLS):
            return _through_numpy(value)
        raise


def _is_numbers(value: object) -> bool:
    """Whether it is a number, or lists of nothing else."""
    if isinstance(value, list | tuple | range):
        return len(value) > 0 and all(map(_is_numbers, value))
    numpy = sys.modules.get("numpy")
    return isinstance(value, numbers.Number) or bool(numpy and isinstance(value, numpy.generic))


def _numbers_array(value: Any) -> Array:
    """Python's own numbers are read without NumPy."""
    shape, level = [], [value]
    while any(isinstance(item, list | tuple | range) for item in level):
        if len({len(item) if hasattr(item, "__len__") else None for item in level}) > 1:
            raise Unreadable("its lists differ in length")
        shape.append(len(level[0]))
        level = [inner for item in level for inner in item]
    kinds = set(map(type, level))
    if not kinds <= {bool, int, float}:
        return _through_numpy(value)
    code, dtype = ("d", "float64") if float in kinds else ("q", "int64")
    if kinds == {bool}:
        code, dtype = "B", "bool"
    try:
        values = array.array(code, level)
    except OverflowError:
        raise Unreadable("it holds an integer that does not fit int64") from None
    return Array(values, values.buffer_info()[0], dtype, tuple(shape), dense_strides(shape))


def array_of(value: Any) -> Array | None:
    """None for what is no array. Raises Unreadable."""
    torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
    if torch and isinstance(value, torch.Tensor):
        return _torch_array(value, torch)
    if numpy and isinstance(value, numpy.ndarray):
        return _numpy_array(value)
    if isinstance(value, Array):
        return value
    if _is_numbers(value):
        return _numbers_array(value)
    if hasattr(type(value), "__dlpack__"):
        return _foreign_array(value)
    has_protocol = any(hasattr(value, protocol) for protocol in _NUMPY_PROTOCOLS)
    if has_protocol or isinstance(value, array.array | memoryview):
        return _through_numpy(value)
    return None
