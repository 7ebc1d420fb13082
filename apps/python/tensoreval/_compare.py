"""Runs a reference and its port on the same input, and judges the two traces."""

import copy
import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ._capture import capture, plain_name, require_module
from ._error import Error
from ._evaluate import evaluate
from ._nesting import is_path
from ._onnx import NODE_PREFIX, capture_onnx, inputs_of, read_model
from ._result import Result
from ._trace import Trace

# By ONNX's numbers for them.
_ONNX_FLOATS = {1: "float32", 10: "float16", 11: "float64", 16: "bfloat16"}


def _dtype_of(torch: Any, model: Any) -> Any:
    """The float type that most weights have, quantised ones aside. None without any."""
    sizes: Counter[Any] = Counter()
    for weight in model.parameters():
        if weight.dtype in (torch.float64, torch.float32, torch.float16, torch.bfloat16):
            sizes[weight.dtype] += weight.numel()
    return sizes.most_common(1)[0][0] if sizes else None


def _run(torch: Any, model: Any, inputs: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Trace:
    dtype = _dtype_of(torch, model)
    device = next((weight.device for weight in model.parameters()), None)

    def own_copy(value: Any) -> Any:
        """The model may change its input in place."""
        if isinstance(value, torch.Tensor):
            wanted = dtype if value.is_floating_point() else None
            return value.detach().to(device=device, dtype=wanted, copy=True)
        if isinstance(value, Mapping):
            return {key: own_copy(member) for key, member in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(own_copy, value))
        return value

    # Each run draws the same random numbers on the CPU, and leaves the caller's as they were.
    with torch.random.fork_rng(devices=[]), torch.no_grad(), capture(model) as trace:
        model(*own_copy(inputs), **own_copy(kwargs))
    return trace


def _converted(torch: Any, reference: Any, dtype: Any, port_buffers: Mapping[str, Any]) -> Any:
    """A copy in another type. A table that the port keeps wide, such as RoPE's, stays so."""
    replaced = {
        id(weight): torch.nn.Parameter(weight.detach().to(dtype), requires_grad=False)
        for weight in reference.parameters()
        if weight.is_floating_point()
    }
    for prefix, module in reference.named_modules():
        has_weights = next(module.parameters(recurse=False), None) is not None
        for name, buffer in module.named_buffers(prefix, recurse=False):
            twin = port_buffers.get(plain_name(name))
            stays = not has_weights and twin is not None and twin.dtype == buffer.dtype
            if buffer.is_floating_point() and not stays:
                replaced[id(buffer)] = buffer.to(dtype)
    try:
        return copy.deepcopy(reference, replaced)
    except Exception as error:
        raise Error(f"reference: cannot copy it ({error}); give baseline=None") from error


def _run_onnx(
    torch: Any, path: Any, inputs: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> tuple[Trace, Any]:
    """Also returns the float type of its weights."""
    graph = read_model(path).graph
    declared = inputs_of(graph)
    given = [value for value in inputs if isinstance(value, torch.Tensor)]
    named = {name: value for name, value in kwargs.items() if isinstance(value, torch.Tensor)}
    feeds = dict(zip((value.name for value in declared), given, strict=False)) | named
    if len(given) > len(declared) or feeds.keys() != {value.name for value in declared}:
        listed = ", ".join(value.name for value in declared)
        raise Error(f"{path}: its inputs are {listed}; give a tensor for each, in order or by name")
    for value in declared:
        if dtype := _ONNX_FLOATS.get(value.type.tensor_type.elem_type):
            feeds[value.name] = feeds[value.name].to(getattr(torch, dtype))
    sizes: Counter[str] = Counter()
    for weight in graph.initializer:
        if weight.data_type in _ONNX_FLOATS:
            sizes[_ONNX_FLOATS[weight.data_type]] += math.prod(weight.dims)
    trace = capture_onnx(path, feeds, skip=f"{NODE_PREFIX}*")
    return trace, getattr(torch, sizes.most_common(1)[0][0]) if sizes else None


def compare(
    reference: Any,
    port: Any,
    *inputs: Any,
    kwargs: Mapping[str, Any] | None = None,
    **options: Any,
) -> Result:
    """Calls both models with `inputs` and `kwargs`, and says in which module the error starts.

    `reference` is a PyTorch module, and `port` another or the path of an ONNX model. Each gets the
    inputs in its own float type. Where the two types differ, the reference also runs in the
    port's, as the baseline. Other keywords are the options of `diff`.
    """
    torch = require_module(reference, "reference")
    kwargs = kwargs or {}
    if not is_path(port):
        require_module(port, "port")
    golden = _run(torch, reference, inputs, kwargs)
    test: Mapping[str, Any]
    if is_path(port):
        trace, dtype = _run_onnx(torch, port, inputs, kwargs)
        buffers = dict(reference.named_buffers())
        # ONNX's outputs have the order of the reference's, and not their keys.
        renamed = dict(zip(trace.outputs, golden.outputs, strict=False))
        test = {renamed.get(name, name): value for name, value in trace.items()}
    else:
        test, dtype = _run(torch, port, inputs, kwargs), _dtype_of(torch, port)
        buffers = {plain_name(name): buffer for name, buffer in port.named_buffers()}
    sides = [("golden", "reference", golden), ("test", "port", test)]
    if "baseline" not in options and dtype not in (None, _dtype_of(torch, reference)):
        plain = _converted(torch, reference, dtype, buffers)
        label = f"reference in {str(dtype).removeprefix('torch.')}"
        sides.append(("baseline", label, _run(torch, plain, inputs, kwargs)))
    # A port may fuse modules, but must have every output.
    rules = []
    if "allow_missing" not in options and golden.outputs:
        options["allow_missing"] = True
        rules.append({"match": golden.outputs, "allow_missing": False})
    return evaluate("diff", sides, options, rules)
