"""The record of where an array lies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

# DLPack's device types.
CPU, CUDA = 1, 2
_HOST_DEVICES = (CPU, 3, 11)  # With CUDA's and ROCm's pinned memory.
_CUDA_DEVICES = (CUDA, 13)  # With managed memory.

# The types that the library reads, by NumPy's names: bytes an element, and safetensors' name.
DTYPES = {
    "float64": (8, "F64"),
    "float32": (4, "F32"),
    "float16": (2, "F16"),
    "bfloat16": (2, "BF16"),
    "float8_e4m3fn": (1, "F8_E4M3"),
    "float8_e5m2": (1, "F8_E5M2"),
    "float8_e4m3fnuz": (1, "F8_E4M3FNUZ"),
    "float8_e5m2fnuz": (1, "F8_E5M2FNUZ"),
    "int8": (1, "I8"),
    "uint8": (1, "U8"),
    "int16": (2, "I16"),
    "uint16": (2, "U16"),
    "int32": (4, "I32"),
    "uint32": (4, "U32"),
    "int64": (8, "I64"),
    "uint64": (8, "U64"),
    "bool": (1, "BOOL"),
}
COMPLEX_PARTS = {"complex32": "float16", "complex64": "float32", "complex128": "float64"}


class Unreadable(Exception):
    """Why an array cannot be read. The caller adds its name."""


@dataclass(slots=True)
class Array:
    # Keeps the memory alive.
    owner: object
    address: int
    dtype: str
    shape: tuple[int, ...]
    # In elements.
    strides: tuple[int, ...]
    # DLPack's device type and ordinal.
    device: tuple[int, int] = (CPU, 0)
    # The CUDA stream that may still be writing it. DLPack's exporters make the default one wait.
    stream: int = 0

    def __post_init__(self) -> None:
        # As in files, complex values gain a last axis of 2.
        if self.dtype in COMPLEX_PARTS:
            self.dtype = COMPLEX_PARTS[self.dtype]
            self.shape = (*self.shape, 2)
            self.strides = (*(2 * stride for stride in self.strides), 1)
        if self.dtype not in DTYPES:
            raise Unreadable(f"the type {self.dtype} cannot be read; convert it to another")

    @property
    def is_on_host(self) -> bool:
        return self.device[0] in _HOST_DEVICES

    @property
    def is_on_cuda(self) -> bool:
        return self.device[0] in _CUDA_DEVICES

    @property
    def byte_count(self) -> int:
        return math.prod(self.shape) * DTYPES[self.dtype][0]


def dense_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
