"""The tensors of one run, in the order of execution."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ._array import Array
from ._error import Error
from ._inputs import arrays_in
from ._load import load
from ._safetensors import SafetensorsWriter, writing

Patterns = str | list[str] | tuple[str, ...] | None

# Enough for the header's entry of a tensor with a long name.
_HEADER_BYTES_EACH = 200


class Trace(Mapping[str, Any]):
    """What `capture` or `capture_onnx` recorded, by name. As GOLDEN it is judged as a trace.

    With a `path` the values are in that file, and each is read as a NumPy array when asked for.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        #: The names of the model's own outputs.
        self.outputs: list[str] = []
        self._values: dict[str, Any] = {}
        self._is_finished = False

    def require_finished(self, label: str) -> None:
        if not self._is_finished:
            raise Error(f"{label}: the capture has not finished; use it after its `with` block")

    def __getitem__(self, name: str) -> Any:
        value = self._values[name]
        if self.path is None:
            return value
        self.require_finished(str(self.path))
        return load(self.path, only=name)[name]

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<Trace of {len(self)} tensors in {self.path or 'memory'}>"


def _matches(name: str, patterns: Patterns) -> bool:
    listed = [patterns] if isinstance(patterns, str) else patterns or ()
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in listed)


class Recorder:
    """Fills a trace."""

    def __init__(
        self, trace: Trace, writer: SafetensorsWriter | None, only: Patterns, skip: Patterns
    ) -> None:
        self.trace = trace
        self._writer, self._only, self._skip = writer, only, skip

    def wants(self, name: str) -> bool:
        return (not self._only or _matches(name, self._only)) and not _matches(name, self._skip)

    def add(self, name: str, value: Any, is_output: bool) -> None:
        """A trace in memory keeps the value itself, and not a copy."""
        if is_output:
            self.trace.outputs.append(name)
        if self._writer is not None:
            array = arrays_in(value, name)
            assert isinstance(array, Array)
            self._writer.add(name, array)
        self.trace._values[name] = value if self._writer is None else None


@contextmanager
def recording(
    path: "str | os.PathLike[str] | None", expected_count: int, only: Patterns, skip: Patterns
) -> Iterator[Recorder]:
    trace = Trace(None if path is None else Path(path))
    with ExitStack() as stack:
        writer = None
        if trace.path is not None:
            room = expected_count * _HEADER_BYTES_EACH
            writer = stack.enter_context(writing(trace.path, is_capture=True, header_room=room))
        yield Recorder(trace, writer, only, skip)
        if not trace:
            remedy = "check only= and skip=" if only or skip else "call the model inside `with`"
            raise Error(f"nothing was captured; {remedy}")
    trace._is_finished = True
