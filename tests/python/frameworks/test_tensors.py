"""The arrays of PyTorch, JAX and MLX are read right, or refused."""

import numpy as np
import pytest
import tensoreval as te
import torch
from support import assert_reads_as, normal
from torch._subclasses import FakeTensorMode

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")

TYPES = "float64 float32 float16 bfloat16 float8_e4m3fn float8_e5m2 float8_e5m2fnuz int8 uint8"
TYPES += " int16 uint16 int32 uint32 int64 uint64 bool"


@pytest.mark.parametrize("dtype", TYPES.split())
def test_every_type_is_read_in_any_strides(dtype):
    tensor = torch.arange(24).reshape(4, 6).to(getattr(torch, dtype))[1:, ::2].T
    assert_reads_as(tensor, tensor.double().tolist())


def test_gradients_are_no_obstacle():
    weight = torch.nn.Parameter(torch.tensor([1.0, 2.0]))
    assert_reads_as(weight, [1, 2])
    assert_reads_as((3 * weight).expand(2, 2), [[3, 6], [3, 6]])


def test_the_conj_and_neg_bits_count():
    conjugate = torch.tensor([1 + 2j, 3 - 4j]).conj()
    assert conjugate.is_conj()
    assert conjugate.imag.is_neg()
    assert_reads_as(conjugate, [[1, -2], [3, 4]])
    assert_reads_as(conjugate.imag, [-2, 4])


def test_pytorchs_values_may_be_options():
    options = {"tolerance": torch.bfloat16, "device": torch.device("cpu")}
    assert te.diff([1.0], [1.4], atol=torch.tensor(0.5), **options)


def fake():
    with FakeTensorMode():
        return torch.ones(4)


def freed():
    tensor = torch.ones(4096)[8:]
    tensor.untyped_storage().resize_(0)
    return tensor


REFUSED = {
    "a FakeTensor has no values": fake,
    "meta device": lambda: torch.ones(4, device="meta"),
    "storage has been freed": freed,
    "to_dense": lambda: torch.eye(2).to_sparse(),
    "nested tensor": lambda: torch.nested.nested_tensor([torch.ones(1), torch.ones(2)]),
    "a MaskedTensor": lambda: torch.masked.masked_tensor(torch.ones(2), torch.ones(2).bool()),
    "dequantize": lambda: torch.quantize_per_tensor(torch.ones(2), 0.5, 0, torch.qint8),
    "the type bits8": lambda: torch.empty(2, dtype=torch.bits8),
    "no access|freed|null": lambda: torch._efficientzerotensor(4),
    "no access to its values": torch.nn.UninitializedParameter,
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_has_no_plain_values_is_refused(message):
    with pytest.raises(te.Error, match=message):
        te.stats(REFUSED[message]())


def test_a_tensor_inside_vmap_is_refused():
    with pytest.raises(te.Error, match="no access"):
        torch.vmap(te.stats)(torch.ones(2, 3))


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float8_e4m3fn", "int4", "bool"])
def test_jax(dtype):
    jax = pytest.importorskip("jax")
    values = jax.numpy.asarray(3 * normal(5, 6)).astype(dtype).T
    assert_reads_as(values, np.asarray(values).astype(np.float64))
    with pytest.raises(te.Error, match="cannot read it"):
        jax.jit(te.stats)(values)
    values.delete()
    with pytest.raises(te.Error, match="deleted"):
        te.stats(values)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int8"])
def test_mlx(dtype):
    mx = pytest.importorskip("mlx.core")
    # It is lazy, so this has not been computed yet.
    values = (3 * mx.array(normal(5, 6))).astype(getattr(mx, dtype))[::-1, 1::2].T
    first = te.stats(values).metrics["sum"]
    assert first == pytest.approx(np.sum(values.tolist()))
    assert_reads_as(values, values.tolist())
