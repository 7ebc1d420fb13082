"""Finds which values of an exported graph are the outputs of PyTorch modules.

A wrong name would fail a correct model, so a value gets none where there is doubt.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ._capture import numbered

_SCOPES_KEY = "pkg.torch.onnx.name_scopes"


@dataclass
class _Place:
    """Where in the model a node comes from."""

    # The modules around it, outermost first, each with what tells its calls apart, if anything.
    modules: dict[str, str]
    # The exporter has folded a later norm into it, so it is not the innermost module's output.
    is_folded: bool = False


@dataclass
class _Span:
    """The successive nodes of one call of a module."""

    module: str
    call: str
    indices: list[int] = field(default_factory=list)


def _place_from_name(node: Any, seen: set[str]) -> _Place | None:
    """The TorchScript exporter's: /layer1/layer1.0/relu_1/Relu is layer1.0.relu's second call."""
    if not node.name.startswith("/"):
        return None
    modules: dict[str, str] = {}
    path = outer = ""
    for step in node.name.split("/")[1:-1]:
        is_item = outer and step.startswith(f"{outer}.")
        path = path + step.removeprefix(outer) if is_item else f"{path}.{step}".lstrip(".")
        first_call = re.sub(r"_\d+$", "", path)
        modules[first_call if first_call in seen else path] = step
        outer = step
    seen.update(modules)
    is_folded = node.op_type == "Conv" and node.input[1].startswith("onnx::Conv_")
    return _Place(modules, is_folded)


def _place_from_metadata(node: Any, weights: set[str]) -> _Place | None:
    """The torch.export exporter's. A node that it has fused keeps only its weight's name."""
    for entry in getattr(node, "metadata_props", ()):
        if entry.key == _SCOPES_KEY:
            try:
                return _Place({str(name): "" for name in ast.literal_eval(entry.value)[1:-1]})
            except (ValueError, SyntaxError, TypeError):
                return None
    for name in node.input:
        if name in weights and name.endswith(".weight"):
            steps = name.split(".")[:-1]
            return _Place({".".join(steps[: n + 1]): "" for n in range(len(steps))}, True)
    return None


def _spans_of(places: list[_Place | None]) -> list[_Span]:
    """In the order in which the calls end, inner ones first."""
    finished: list[_Span] = []
    running: dict[str, _Span] = {}
    for index, place in enumerate(places):
        if place is None:
            continue
        for module, span in reversed(list(running.items())):
            if place.modules.get(module) != span.call:
                finished.append(running.pop(module))
        for module, call in place.modules.items():
            running.setdefault(module, _Span(module, call)).indices.append(index)
    return finished + list(reversed(running.values()))


class _Graph:
    def __init__(self, graph: Any, nodes: list[Any]) -> None:
        self.nodes = nodes
        self.weights = {
            tensor.name
            for tensor in graph.initializer
            if len(tensor.dims) > 1 or tensor.name.endswith((".weight", ".bias"))
        }
        self.last_use = {name: index for index, node in enumerate(nodes) for name in node.input}
        self.last_use.update({output.name: len(nodes) for output in graph.output})
        seen: set[str] = set()
        has_metadata = any(
            entry.key == _SCOPES_KEY
            for node in nodes
            for entry in getattr(node, "metadata_props", ())
        )
        self.places = [
            _place_from_metadata(node, self.weights)
            if has_metadata
            else _place_from_name(node, seen)
            for node in nodes
        ]

    def may_be_several_calls(self, span: _Span) -> bool:
        """Calls that follow each other at once show only in a weight that is used again."""
        uses = Counter(name for index in span.indices for name in self.nodes[index].input)
        return any(count > 1 and name in self.weights for name, count in uses.items())

    def output_of(self, span: _Span, is_float: Callable[[str], bool]) -> str | None:
        """The one value that is used after the span."""
        last = span.indices[-1]
        place = self.places[last]
        if place and place.is_folded and span.module == list(place.modules)[-1]:
            return None
        if last + 1 < len(self.nodes) and self.places[last + 1] is None:
            return None  # The module may go on in that node.
        made = [name for node in self.nodes[span.indices[0] : last + 1] for name in node.output]
        leaving = [name for name in made if self.last_use.get(name, -1) > last and is_float(name)]
        return leaving[0] if len(leaving) == 1 else None


def module_names(
    graph: Any, nodes: list[Any], is_float: Callable[[str], bool]
) -> dict[str, list[str]]:
    """For values among those of `nodes`, the names that `capture` would give them."""
    view = _Graph(graph, nodes)
    names: dict[str, list[str]] = defaultdict(list)
    calls: Counter[str] = Counter()
    uncounted: set[str] = set()
    for span in _spans_of(view.places):
        calls[span.module] += 1
        if view.may_be_several_calls(span):
            uncounted.add(span.module)
        if span.module not in uncounted and (value := view.output_of(span, is_float)):
            names[value].append(numbered(span.module, calls[span.module]))
    return dict(names)
