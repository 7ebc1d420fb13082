"""Records the output of each node of an ONNX model, through ONNX Runtime."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ._capture import OUTPUT, numbered
from ._error import Error, require
from ._onnx_names import module_names
from ._trace import Patterns, Trace, recording

# Starts the names of other values, which might else be taken for modules: "relu", "linear".
NODE_PREFIX = "node/"


def read_model(path: "str | os.PathLike[str]") -> Any:
    """Without the weights that are in other files."""
    onnx = require("onnx", "capturing an ONNX model")
    try:
        return onnx.load(os.fspath(path), load_external_data=False)
    except Exception as error:
        raise Error(f"{path}: cannot read it as an ONNX model: {error}") from error


def inputs_of(graph: Any) -> list[Any]:
    weights = {tensor.name for tensor in graph.initializer}
    return [value for value in graph.input if value.name not in weights]


def _computing_nodes(graph: Any) -> list[Any]:
    """Leaves out the nodes that only prepare constants."""
    varying = {value.name for value in inputs_of(graph)}
    nodes = []
    for node in graph.node:
        if node.op_type in ("If", "Loop", "Scan") or varying.intersection(node.input):
            varying.update(filter(None, node.output))
            nodes.append(node)
    return nodes


def _as_numpy(value: Any) -> Any:
    return value.detach().cpu().numpy() if hasattr(value, "detach") else value


def _run(
    path: Path, model: Any, feeds: Mapping[str, Any], wanted: list[str], providers: Sequence[Any]
) -> dict[str, Any]:
    runtime = require("onnxruntime", "capturing an ONNX model")
    exposed = type(model)()
    exposed.CopyFrom(model)
    known = {output.name for output in model.graph.output}
    for name in wanted:
        if name not in known:
            exposed.graph.output.add().name = name
    options = runtime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(path.absolute().parent)
    )
    try:
        session = runtime.InferenceSession(exposed.SerializeToString(), options, list(providers))
        arrays = {name: _as_numpy(value) for name, value in feeds.items()}
        return dict(zip(wanted, session.run(wanted, arrays), strict=True))
    except Exception as error:
        raise Error(f"{path}: ONNX Runtime could not run it: {error}") from error


def _kind_of(value: Any) -> str:
    """NumPy's letter for the type; empty for ONNX's sequences and maps."""
    return str(value.dtype.kind) if hasattr(value, "dtype") else ""


def capture_onnx(
    model: "str | os.PathLike[str]",
    feeds: Mapping[str, Any],
    path: "str | os.PathLike[str] | None" = None,
    *,
    providers: Sequence[Any] = ("CPUExecutionProvider",),
    only: Patterns = None,
    skip: Patterns = None,
) -> Trace:
    """Runs the model on `feeds`, and records each node's outputs, as `capture` does.

    Where PyTorch's exporter says that a value is a module's output, it has that module's name.
    """
    proto = read_model(model)
    graph = proto.graph
    if not isinstance(feeds, Mapping):
        listed = ", ".join(value.name for value in inputs_of(graph))
        raise Error(f"feeds: give a mapping from the model's inputs ({listed}) to arrays")
    nodes = _computing_nodes(graph)
    outputs = [output.name for output in graph.output]
    inner = [name for node in nodes for name in node.output if name]
    values = _run(Path(model), proto, feeds, list(dict.fromkeys(inner + outputs)), providers)
    modules = module_names(graph, nodes, lambda name: _kind_of(values.get(name)) == "f")
    is_from_pytorch = bool(modules) or proto.producer_name == "pytorch"

    def inner_names(value: str) -> list[str]:
        own = NODE_PREFIX + value.lstrip("/") if is_from_pytorch else value
        return modules.get(value, [] if value in outputs else [own])

    named = [(name, value, False) for value in inner for name in inner_names(value)]
    for index, value in enumerate(outputs):
        name = f"{OUTPUT}.{index}" if index else OUTPUT
        named.append((name if is_from_pytorch else value, value, True))
    with recording(path, len(named), only, skip) as recorder:
        uses: Counter[str] = Counter()
        for name, value, is_output in named:
            uses[name] += 1
            if recorder.wants(name) and _kind_of(values[value]) in tuple("fiub"):
                recorder.add(numbered(name, uses[name]), values[value], is_output)
    return recorder.trace
