"""PyTorch's CUDA tensors. Skipped without a GPU."""

import json

import pytest
import tensoreval as te
import torch

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float8_e4m3fn, torch.int8])
def test_cuda_tensors_get_the_counts_that_torch_finds(dtype):
    golden = (20 * torch.randn(300, 1001, device="cuda")).to(dtype).T
    test = (golden.float() + torch.randn_like(golden, dtype=torch.float32)).to(dtype)
    distance = (test.double() - golden.double()).abs()
    result = te.diff(golden, test, atol=1, rtol=0)
    assert json.loads(result.to_json())["device"] == f"cuda:{golden.device.index}"
    assert result.metrics["mismatches"] == (distance > 1).sum().item()
    assert result.metrics["max_abs"] == distance.max().item()


def test_the_current_stream_is_waited_for():
    ones, late = torch.ones(1000, device="cuda"), torch.zeros(1000, device="cuda")
    assert not te.diff(ones, late)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(500_000_000)
        late.fill_(1)
        assert te.diff(ones, late)
