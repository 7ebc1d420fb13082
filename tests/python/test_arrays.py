"""Each kind of array is read right, or refused."""

import array
import ctypes
import dataclasses
import sys
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
import tensoreval as te
from support import assert_reads_as, normal

NUMPY_TYPES = ["f8", "f4", "f2", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "bool"]
ML_TYPES = [
    "bfloat16",
    "float8_e4m3fn",
    "float8_e5m2",
    "float8_e4m3fnuz",
    "float4_e2m1fn",
    "int4",
    "uint2",
]


class Exporter:
    """Has nothing but DLPack."""

    def __init__(self, values, device=(1, 0)):
        self.values, self.device = values, device

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device


class LegacyExporter(Exporter):
    def __dlpack__(self, stream=None):
        capsule = self.values.__dlpack__()
        pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = pointer_in(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        (ctypes.c_int32 * 2).from_address(tensor + 8)[:] = self.device
        return capsule


@pytest.mark.parametrize("dtype", NUMPY_TYPES + [getattr(ml_dtypes, name) for name in ML_TYPES])
def test_every_type_is_read(dtype):
    values = np.array([[0, 1, 2], [3, 1, 0]]).astype(dtype)
    assert_reads_as(values, values.astype(np.float64))


@pytest.mark.parametrize("dtype", NUMPY_TYPES)
@pytest.mark.parametrize("exporter", [Exporter, LegacyExporter])
def test_every_type_is_read_through_dlpack(dtype, exporter):
    values = np.arange(-3, 21).reshape(4, 6).astype(dtype)[1:, ::2].T
    assert_reads_as(exporter(values), values)


def test_the_tolerance_follows_an_ml_dtypes_type():
    values = normal(64, 64)
    result = te.diff(values, values.astype(ml_dtypes.bfloat16))
    assert result
    assert result.metrics["rtol"] == 1.6e-2


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


def field_of_records(values):
    records = np.zeros(values.shape, [("tag", "u1"), ("value", "f4")])
    records["value"] = values
    return records["value"]


LAYOUTS = {
    "transposed": lambda x: x.T,
    "reversed": lambda x: x[::-1, :, ::-2],
    "broadcast": lambda x: np.broadcast_to(x[0, :, :1], (3, 5, 7)),
    "overlapping": lambda x: np.lib.stride_tricks.sliding_window_view(x.ravel(), 9),
    "fortran": np.asfortranarray,
    "big-endian": lambda x: x.astype(">f4"),
    "unaligned": unaligned,
    "field": field_of_records,
    "no axes": lambda x: x[1, 2, 3, ...],
    "scalar": lambda x: x[1, 2, 3],
    "nothing masked": np.ma.masked_invalid,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_read(layout):
    values = LAYOUTS[layout](normal(4, 5, 6))
    assert_reads_as(values, values)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_values_gain_an_axis(dtype):
    values = (normal(3, 4) + 1j * normal(3, 4, seed=1)).astype(dtype).T
    assert_reads_as(values, np.stack([values.real, values.imag], -1))


@pytest.mark.parametrize(
    "value",
    [
        2.5,
        True,
        [1, 2, 3],
        [[1, 2.5], [3, 4]],
        (np.float32(1), np.float32(2)),
        [np.True_, np.False_],
        range(4),
        array.array("h", [1, -2]),
        memoryview(b"abc"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_plain_python_values_are_read(value):
    assert_reads_as(value, value)


def test_python_integers_stay_exact():
    assert not te.diff([2**62], [2**62 + 1])


def test_the_array_interface_is_read():
    values = normal(3, 4).T

    class Described:
        __array_interface__ = values.__array_interface__

    assert_reads_as(Described(), values)


def test_strided_arrays_are_not_copied():
    values = normal(1024, 2048)[:, ::2].T
    tracemalloc.start()
    te.assert_close(values, Exporter(values))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 20


@pytest.mark.parametrize("exporter", [lambda values: values, Exporter, LegacyExporter])
def test_no_reference_is_kept(exporter):
    values = normal(8)
    before = sys.getrefcount(values)
    result = te.diff(exporter(values), values + 1)
    assert sys.getrefcount(values) == before
    assert not result


def test_containers_are_named_by_their_keys():
    @dataclasses.dataclass
    class Output:
        logits: object
        loss: object = None

    x = normal(4)
    nested = {"a": [x, (x, {"b": x})], 7: Output(x), "none": None}
    assert list(te.stats(nested).tensors) == ["a.0", "a.1.0", "a.1.1.b", "7.logits"]


def test_a_container_may_hold_paths(tmp_path):
    x = normal(4)
    np.save("x.npy", x)
    np.savez("set.npz", p=x, q=2 * x)
    files = {"x": tmp_path / "x.npy", "set": "set.npz"}
    assert te.diff(files, {"x": x, "set": {"p": x, "q": 2 * x}}, exact=True).metrics["tensors"] == 3
    assert not te.diff(files, {"x": x, "set": {"p": x, "q": x}})
    x.tofile("x.bin")
    with pytest.raises(te.Error, match="golden:x: it would assume"):
        te.diff({"x": "x.bin"}, {"x": x})


class BrokenExporter:
    def __dlpack__(self, **options):
        raise BufferError("not today")


class LyingExporter:
    def __dlpack__(self, **options):
        return 7


def holding_itself():
    loop = {}
    loop["again"] = loop
    return loop


REFUSED = {
    "some of its values are masked": np.ma.masked_greater(np.arange(4.0), 2),
    "the type object cannot be read": np.array([1, "a"], object),
    "the type <U1 cannot be read": np.array(["a"]),
    "the type datetime64": np.zeros(2, "M8[s]"),
    "the type float128 cannot be read": np.zeros(2, np.longdouble),
    "its lists differ in length": [[1, 2], [3]],
    "does not fit int64": [2**70],
    "None is not a path, an array": None,
    "test:a.1: a set is not a path": {"a": [np.zeros(2), {1}]},
    "two tensors are named 'a.b'": {"a.b": np.zeros(2), "a": {"b": np.zeros(2)}},
    "holds a null character": {"a\0b": np.zeros(2)},
    "it holds no tensors": {},
    "it holds itself": holding_itself(),
    "DLPack refused it: not today": BrokenExporter(),
    "gave no unused DLPack capsule": LyingExporter(),
    "a device of DLPack type 10": LegacyExporter(np.zeros(2), device=(10, 1)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_read_is_refused(message):
    with pytest.raises(te.Error, match=message):
        te.diff(np.zeros(2), REFUSED[message])
