"""te.compare, of two PyTorch models."""

import copy
import json

import pytest
import tensoreval as te
import torch
from models import network, start_of
from torch import nn


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_a_correct_port_passes_and_a_bug_is_named(dtype):
    reference, x = network()
    port = copy.deepcopy(reference).to(dtype, memory_format=torch.channels_last)
    result = te.compare(reference, port, x)
    assert result, result
    assert ("baseline" in json.loads(result.to_json())["operands"]) == (dtype != torch.float32)
    port.blocks[1].norm.eps = 0.5
    assert start_of(te.compare(reference, port, x)) == "blocks.1.norm"


def test_the_models_the_input_and_the_random_state_are_left_alone():
    reference = nn.Sequential(nn.ReLU(inplace=True), nn.Linear(64, 64), nn.Dropout())
    x = torch.randn(8, 64)
    before, state = x.clone(), torch.get_rng_state()
    assert te.compare(reference, copy.deepcopy(reference).double(), x)
    assert torch.equal(x, before)
    assert torch.equal(torch.get_rng_state(), state)
    assert reference[1].weight.dtype == torch.float32


class Table(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("frequencies", 100 * torch.rand(64))

    def forward(self, x):
        return (x.float() + self.frequencies.float().cos()).to(x.dtype)


def test_the_baseline_keeps_a_table_wide_where_the_port_does():
    torch.manual_seed(0)
    reference = nn.Sequential(nn.Linear(64, 64), Table())
    port = copy.deepcopy(reference)
    port[0].bfloat16()
    assert te.compare(reference, port, torch.randn(8, 64)).tensors["1"].metrics["error_ratio"] == 1


class Scaled(nn.Module):
    def __init__(self, inner, key):
        super().__init__()
        self.inner, self.key = inner, key

    def forward(self, ids, *, scale):
        return {self.key: self.inner(ids) * scale["by"]}


def test_a_port_may_lack_modules_but_not_outputs():
    embedding = nn.Embedding(9, 32)
    reference = Scaled(nn.Sequential(embedding, nn.Identity()), "y")
    ids, kwargs = torch.arange(9), {"scale": {"by": torch.tensor(2.0)}}
    fused = te.compare(reference, Scaled(embedding, "y"), ids, kwargs=kwargs)
    assert fused
    assert "(2 missing)" in str(fused)
    assert not te.compare(reference, Scaled(embedding, "z"), ids, kwargs=kwargs)
    assert not te.compare(
        reference, Scaled(embedding, "y"), ids, kwargs=kwargs, allow_missing=False
    )


def test_options_reach_the_verdict():
    reference, x = network()
    port = copy.deepcopy(reference).bfloat16()
    assert not te.compare(reference, port, x, max={"rel_l2": 1e-5})
    assert "as a trace" in str(te.compare(reference, port, x, baseline=None))


def test_a_port_that_is_no_model_is_refused():
    with pytest.raises(te.Error, match="^port: a function is not"):
        te.compare(nn.ReLU(), lambda x: x, torch.ones(2))
