"""Reads DLPack capsules, versioned and legacy."""

import ctypes
from ctypes import (
    POINTER,
    c_char_p,
    c_int,
    c_int32,
    c_int64,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
    py_object,
)
from typing import Any

from ._array import Array, Unreadable, dense_strides

# By DLDataTypeCode.
_FAMILIES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_WHOLE_NAMES = {
    (6, 8): "bool",
    (10, 8): "float8_e4m3fn",
    (11, 8): "float8_e4m3fnuz",
    (12, 8): "float8_e5m2",
    (13, 8): "float8_e5m2fnuz",
}


class _Tensor(ctypes.Structure):
    """DLTensor, with which a legacy DLManagedTensor starts."""

    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _Versioned(ctypes.Structure):
    """DLManagedTensorVersioned."""

    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("context", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", _Tensor),
    )


# Prototypes of our own, since those on ctypes.pythonapi are shared with every other package.
_is_valid = ctypes.PYFUNCTYPE(c_int, py_object, c_char_p)(("PyCapsule_IsValid", ctypes.pythonapi))
_pointer_in = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _capsule_of(value: Any) -> object:
    try:
        return value.__dlpack__(max_version=(1, 0))
    except TypeError:
        return value.__dlpack__()


def _tensor_in(capsule: object) -> _Tensor:
    if _is_valid(capsule, b"dltensor"):
        return _Tensor.from_address(_pointer_in(capsule, b"dltensor"))
    if not _is_valid(capsule, b"dltensor_versioned"):
        raise Unreadable("its __dlpack__ gave no unused DLPack capsule")
    versioned = _Versioned.from_address(_pointer_in(capsule, b"dltensor_versioned"))
    if versioned.major != 1:
        raise Unreadable(f"it speaks DLPack {versioned.major}, and not 1")
    tensor: _Tensor = versioned.tensor
    return tensor


def dlpack_array(value: Any) -> Array:
    try:
        capsule = _capsule_of(value)
    except Exception as error:
        raise Unreadable(f"DLPack refused it: {error}") from error
    tensor = _tensor_in(capsule)
    code, bits = tensor.code, tensor.bits
    if tensor.lanes != 1 or not (code in _FAMILIES or (code, bits) in _WHOLE_NAMES):
        raise Unreadable(f"its DLPack type {code} of {tensor.lanes} x {bits} bits cannot be read")
    shape = tuple(tensor.shape[: tensor.ndim])
    # The capsule is left unconsumed, so that its own destructor releases the tensor.
    return Array(
        owner=(capsule, value),
        address=tensor.data + tensor.byte_offset if tensor.data else 0,
        dtype=_WHOLE_NAMES.get((code, bits)) or f"{_FAMILIES[code]}{bits}",
        shape=shape,
        strides=tuple(tensor.strides[: tensor.ndim]) if tensor.strides else dense_strides(shape),
        device=(tensor.device_type, tensor.device_id),
    )
