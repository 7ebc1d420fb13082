"""Records the output of each module of a PyTorch model."""

import os
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ._error import Error, require
from ._nesting import joined, members_of
from ._trace import Patterns, Recorder, Trace, recording

# What the model's own output is called.
OUTPUT = "output"


def numbered(name: str, use: int) -> str:
    """The name of a module's first, second, ... call."""
    return name if use == 1 else f"{name}#{use}"


def plain_name(name: str) -> str:
    """Without the wrapper that torch.compile adds."""
    return ".".join(part for part in name.split(".") if part != "_orig_mod")


def require_module(model: Any, label: str) -> Any:
    """Returns torch."""
    torch = require("torch", "capturing a model")
    if not isinstance(model, torch.nn.Module):
        raise Error(f"{label}: a {type(model).__name__} is not a torch.nn.Module")
    if isinstance(model, torch.jit.ScriptModule):
        raise Error(f"{label}: TorchScript runs no hooks; pass the module that it was made from")
    return torch


class _Hooks:
    def __init__(self, torch: Any, recorder: Recorder, removals: ExitStack) -> None:
        self._torch, self._recorder, self._removals = torch, recorder, removals
        self._uses: Counter[str] = Counter()
        # Autograd calls hooks from a thread for each device.
        self._lock = threading.RLock()

    def watch_outputs(self, name: str, module: Any, wants_gradients: bool) -> None:
        def on_output(_module: Any, _inputs: Any, output: Any) -> None:
            call = self._unused(name or OUTPUT)
            for part, tensor in self._tensors_in(output, call):
                part = part if part == call else self._unused(part)
                self._keep(part, tensor, is_output=not name)
                if wants_gradients and tensor.requires_grad:
                    self.watch_gradient(part, tensor)

        self._removals.enter_context(module.register_forward_hook(self._uncompiled(on_output)))

    def watch_gradient(self, name: str, tensor: Any) -> None:
        def on_gradient(gradient: Any) -> None:
            if gradient is not None:
                self._keep(self._unused(f"{name}.grad"), gradient)

        self._removals.enter_context(tensor.register_hook(on_gradient))
        if tensor._base is not None and tensor._base.grad_fn is not None:
            self._watch_base(tensor, on_gradient)

    def _watch_base(self, view: Any, on_gradient: Any) -> None:
        """Changing a view in place drops its hooks. Its gradient is then a part of its base's."""
        base, version = view._base, view._version
        offset = view.storage_offset() - base.storage_offset()
        # The hook must not hold the graph that holds it. This alias shares the version alone.
        alias, base_shape, base_strides = view.detach(), base.shape, base.stride()
        has_own_gradient: list[bool] = []

        def on_base_gradient(gradient: Any) -> None:
            if gradient is None or has_own_gradient or alias._version == version:
                return
            laid_out = gradient.new_empty_strided(base_shape, base_strides).copy_(gradient)
            on_gradient(laid_out.as_strided(alias.shape, alias.stride(), offset))

        self._removals.enter_context(view.register_hook(lambda _: has_own_gradient.append(True)))
        self._removals.enter_context(base.register_hook(on_base_gradient))

    def _uncompiled(self, hook: Any) -> Any:
        """torch.compile must call a hook, and not trace it. Its import would take seconds."""
        return self._torch.compiler.disable(hook) if "torch._dynamo" in sys.modules else hook

    def _unused(self, name: str) -> str:
        with self._lock:
            self._uses[name] += 1
            return numbered(name, self._uses[name])

    def _tensors_in(
        self, output: Any, name: str, is_whole: bool = True
    ) -> Iterator[tuple[str, Any]]:
        """The first of a tuple takes its name, so that `(x, weights)` pairs with a bare `x`."""
        if isinstance(output, self._torch.Tensor):
            yield name, output
            return
        for key, member in members_of(output) or ():
            is_first = is_whole and key == 0 and isinstance(member, self._torch.Tensor)
            yield from self._tensors_in(member, name if is_first else joined(name, key), False)

    def _keep(self, name: str, tensor: Any, is_output: bool = False) -> None:
        if not self._recorder.wants(name):
            return
        tensor = tensor.detach()
        if tensor.is_meta:
            raise Error(f"{name}: it is on the meta device, and has no values")
        if tensor.is_quantized:
            tensor = tensor.dequantize()
        if tensor.is_nested:
            tensor = tensor.to_padded_tensor(0.0)
        # A later operation may change the tensor in place, but not before a file has it.
        tensor = tensor.to_dense().to("cpu", copy=self._recorder.trace.path is None)
        with self._lock:
            self._recorder.add(name, tensor, is_output)


@contextmanager
def capture(
    model: Any,
    path: "str | os.PathLike[str] | None" = None,
    *,
    gradients: bool = False,
    only: Patterns = None,
    skip: Patterns = None,
) -> Iterator[Trace]:
    """Records each module's outputs while the `with` block runs, in the order of execution.

    With a path they stream to that safetensors file, and else they are kept in host memory.
    `gradients` adds those of the outputs and parameters, for a backward pass inside the block.
    `only` and `skip` are shell patterns of names.
    """
    torch = require_module(model, "model")
    # A compiled module and the one inside it have one name, and one output.
    modules = {plain_name(name): module for name, module in model.named_modules()}
    expected_count = len(modules) * (4 if gradients else 1)
    with recording(path, expected_count, only, skip) as recorder, ExitStack() as removals:
        hooks = _Hooks(torch, recorder, removals)
        for name, module in modules.items():
            if not isinstance(module, torch.jit.ScriptModule):
                hooks.watch_outputs(name, module, gradients)
        for name, parameter in model.named_parameters() if gradients else ():
            if parameter.requires_grad:
                hooks.watch_gradient(plain_name(name), parameter)
        yield recorder.trace
