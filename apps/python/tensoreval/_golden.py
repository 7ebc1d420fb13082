"""Checks a test's tensors against files that are kept beside it."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._array import Array
from ._capture import OUTPUT
from ._error import Error
from ._evaluate import evaluate
from ._inputs import arrays_in
from ._result import Result
from ._safetensors import writing
from ._trace import Trace

FOLDER = "goldens"
SUFFIX = ".safetensors"
# Parts the test's name from that of one of its checks. _file_name() lets no other through.
_CHECK_MARK = "@"
_LONGEST_NAME = 100


def _file_name(text: str) -> str:
    """A name that is changed to suit a file gains a digest, so that two never become one."""
    safe = re.sub(r"[^A-Za-z0-9_.,=+\[\]-]", "_", text)[:_LONGEST_NAME]
    digest = hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]
    return safe if safe == text else f"{safe}-{digest}"


def folder_of(test_file: Path) -> Path:
    return test_file.parent / FOLDER / test_file.stem


def stem_of(test_file: Path, node_id: str) -> Path:
    """The path of a test's goldens, up to the name of the check."""
    test, bracket, parameters = node_id.partition("::")[2].partition("[")
    # xdist's --dist loadgroup appends the group to the id.
    name = re.sub(r"@[^\]]*$", "", test.replace("::", ".") + bracket + parameters)
    return folder_of(test_file) / _file_name(name)


def stem_of_golden(path: Path) -> Path:
    return path.with_name(path.name.removesuffix(SUFFIX).partition(_CHECK_MARK)[0])


@dataclass
class Usage:
    """Paths, as text that xdist can send."""

    used: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)


class Golden:
    """The `golden` fixture."""

    def __init__(self, stem: Path, may_update: bool, usage: Usage) -> None:
        self._stem, self._may_update, self._usage = stem, may_update, usage
        self._paths: set[Path] = set()
        self._unnamed = 0

    def check(self, actual: Any, name: str | None = None, **options: Any) -> Result:
        """Fails the test unless `actual` matches its golden, under the options of `diff`.

        A test's further checks are numbered, unless they have a `name`.
        """
        __tracebackhide__ = True
        path = self._path_for(name)
        self._usage.used.add(str(path))
        is_capture = isinstance(actual, Trace)
        arrays = _named_arrays(actual)
        if self._may_update and not self._holds(path, arrays, options):
            self._write(path, arrays, is_capture, options)
        if not path.exists():
            raise AssertionError(f"{path} is missing; `pytest --update-goldens` writes it")
        result = _diff(path, arrays, options)
        if not result:
            raise AssertionError(f"{result}\n\n`pytest --update-goldens` accepts the new values.")
        return result

    def _path_for(self, name: str | None) -> Path:
        self._unnamed += name is None
        if name is None and self._unnamed > 1:
            name = str(self._unnamed)
        check = "" if name is None else _CHECK_MARK + _file_name(name)
        path = self._stem.with_name(self._stem.name + check + SUFFIX)
        if path in self._paths:
            raise Error(f"this test already has a check named '{name}'")
        self._paths.add(path)
        return path

    @staticmethod
    def _holds(path: Path, arrays: Mapping[str, Array], options: Mapping[str, Any]) -> bool:
        try:
            return path.exists() and _diff(path, arrays, options).passed
        except Error:
            # The file may be damaged. A fault in the options shows again before it is replaced.
            return False

    def _write(
        self, path: Path, arrays: Mapping[str, Array], is_capture: bool, options: Mapping[str, Any]
    ) -> None:
        __tracebackhide__ = True
        if not (result := _diff(arrays, arrays, options)):
            raise AssertionError(f"{path} is not written, as it would not match itself:\n{result}")
        path.parent.mkdir(parents=True, exist_ok=True)
        with writing(path, is_capture) as writer:
            for name, array in arrays.items():
                writer.add(name, array)
        self._usage.written.add(str(path))


def _named_arrays(actual: Any) -> dict[str, Array]:
    if isinstance(actual, Trace) and actual.path is not None:
        actual.require_finished("actual")
        actual = actual.path
    arrays = arrays_in(actual, "actual")
    if isinstance(arrays, Array):
        return {OUTPUT: arrays}
    if len(named := dict(arrays)) < len(arrays):
        raise Error("actual: two of its tensors have one name, once keys are joined by dots")
    return named


def _diff(golden: Any, arrays: Mapping[str, Array], options: Mapping[str, Any]) -> Result:
    return evaluate("diff", [("golden", "golden", golden), ("test", "actual", arrays)], {**options})
