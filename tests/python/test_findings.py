"""Findings of arrays in memory, whose fields are attributes and whose fixes are keywords."""

import numpy as np
import tensoreval as te
from support import normal


def test_a_fix_for_padding_is_keywords_that_pass():
    golden = normal(6, 1000)
    test = np.pad(golden, ((0, 0), (0, 24))).astype(np.float16)
    finding = te.diff(golden, test).findings[0]
    assert (finding.kind, finding.with_fix) == ("padded", "pass")
    assert te.diff(golden, test, **finding.fix)


def test_a_fix_that_still_fails_is_named_in_the_message():
    golden = normal(6, 1000)
    test = np.pad(golden + 0.01 * normal(6, 1000, seed=1), ((0, 0), (0, 24)))
    assert "test_slice=':,:1000'" in te.diff(golden, test).findings[0].message


def test_a_region_of_a_strided_array_counts_in_its_own_axes():
    golden = normal(128, 96)
    test = np.asfortranarray(golden)
    test[32:64, 64:96] = 0
    finding = te.diff(golden, test).findings[0]
    assert (finding.kind, finding.holds) == ("region", "zero")
    assert np.reshape(finding.boxes, (-1, 2, 2)).tolist() == [[[32, 64], [64, 96]]]


def test_top_k_ids_in_another_order_pass_with_the_fix():
    ids = np.argsort(normal(8, 100))[:, :5]
    finding = te.diff(ids, np.sort(ids)).findings[0]
    assert (finding.kind, finding.fix) == ("reordered", {"any_order": 1})
    assert te.diff(ids, np.sort(ids), **finding.fix)


def test_a_trace_names_the_activation():
    x = normal(12, 64)
    golden = {"linear": x, "act": x / (1 + np.exp(-x))}
    test = {"linear": x, "act": np.maximum(x, 0)}
    finding = te.diff(golden, test, trace=True).tensors["act"].findings[0]
    assert (finding.name, finding.golden_name, finding.tensor) == ("relu", "silu", "linear")


def test_unshifted_labels_get_a_fix():
    tokens = np.random.default_rng(0).integers(0, 30, (4, 50))
    logits = np.eye(30, dtype=np.float32)[np.roll(tokens, -1, 1)]
    finding = te.accuracy(logits, tokens).findings[0]
    assert finding.kind == "label_shift"
    assert te.accuracy(logits, tokens, **finding.fix).metrics["accuracy"] == 100
