"""A result, read from the JSON that the program would print."""

import html
import json
import os
from functools import cached_property
from typing import Any, NamedTuple

from ._native import Handle, c_string, checked, library, text_from
from ._spelling import keywords_of, respelled, respelling_errors

Json = dict[str, Any]


def _number(value: float | str) -> float:
    """JSON has NaN and the infinities as text."""
    return float(value) if isinstance(value, str) else value


def _metrics_in(entry: Json) -> dict[str, float]:
    return {name: _number(value) for name, value in entry["metrics"].items()}


def _checks_in(entry: Json) -> list[Json]:
    return [
        {key: value if key == "metric" else _number(value) for key, value in check.items()}
        for check in entry.get("checks", ())
    ]


class Mismatch(NamedTuple):
    index: tuple[int, ...]  # type: ignore[assignment]
    golden: float
    test: float


class Finding:
    """Why tensors differ. The fields of its kind are further attributes."""

    def __init__(self, entry: Json, command: str) -> None:
        for name, value in entry.items():
            is_number = value in ("nan", "inf", "-inf") and name != "tensor"
            value = float(value) if is_number else value
            setattr(self, name, tuple(value) if isinstance(value, list) else value)
        self.kind: str = entry["kind"]
        self.message: str = respelled(entry["message"], command)
        #: Keywords that undo the cause, when added to the call.
        self.fix: dict[str, Any] = keywords_of(entry.get("fix", ()))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"this finding has no field {name!r}; it has {', '.join(vars(self))}")

    def __repr__(self) -> str:
        return f"<Finding {self.kind}: {self.message}>"


class Item:
    """A tensor of `diff` or `stats`, or an image of `psnr`."""

    def __init__(self, entry: Json, command: str) -> None:
        self.name: str = entry["name"]
        #: "pass", "fail", "shape_mismatch", "missing" or "extra".
        self.status: str = entry["status"]
        self.shape: tuple[int, ...] = tuple(entry["shape"])
        self.dtype: str = entry["dtype"]
        #: TEST's own type or quantised format, and its own name.
        self.test_dtype: str = str(entry.get("test_dtype", self.dtype))
        self.test_name: str = str(entry.get("test_name", self.name))
        self.metrics = _metrics_in(entry)
        self.checks = _checks_in(entry)
        self.notes = [respelled(note, command) for note in entry.get("notes", ())]
        self.findings = [Finding(finding, command) for finding in entry.get("findings", ())]
        self.worst = [
            Mismatch(tuple(worst["index"]), _number(worst["golden"]), _number(worst["test"]))
            for worst in entry.get("worst", ())
        ]

    def __repr__(self) -> str:
        return f"<Item {self.name}: {self.status}>"


class Result:
    """What a run found. It is true if the run passed, and does not refer to the inputs."""

    def __init__(self, handle: Handle, command: str, verbosity: int) -> None:
        self._handle, self._verbosity = handle, verbosity
        self.command = command
        #: Something was checked, and all of it held.
        self.passed: bool = library.te_result_passed(handle.address)

    @property
    def is_checked(self) -> bool:
        """False for `accuracy`, `psnr` and `stats` when they had no bound to hold."""
        return self._json["pass"] is not None

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Those of the run; for a lone tensor, the tensor's too."""
        return {**(self._lone.metrics if self._lone else {}), **_metrics_in(self._json)}

    @cached_property
    def findings(self) -> list[Finding]:
        """Those of the run, and then those of each tensor."""
        own = [Finding(finding, self.command) for finding in self._json["findings"]]
        return own + [finding for item in self.tensors.values() for finding in item.findings]

    @cached_property
    def tensors(self) -> dict[str, Item]:
        """By name, in the report's order. For `psnr` these are the images."""
        entries = self._json.get("tensors") or self._json.get("images", ())
        return {entry["name"]: Item(entry, self.command) for entry in entries}

    @property
    def by_kind(self) -> dict[str, dict[str, float]]:
        """A quantised checkpoint's metrics for each kind of tensor, the largest error first."""
        return {group["name"]: _metrics_in(group) for group in self._json.get("by_kind", ())}

    @property
    def by_layer(self) -> dict[str, dict[str, float]]:
        return {group["name"]: _metrics_in(group) for group in self._json.get("by_layer", ())}

    @property
    def checks(self) -> list[Json]:
        return _checks_in(self._json)

    @property
    def assumed(self) -> list[str]:
        return [respelled(phrase, self.command) for phrase in self._json["assumed"]]

    @property
    def skipped(self) -> list[str]:
        return [respelled(phrase, self.command) for phrase in self._json["skipped"]]

    def to_json(self) -> str:
        """What the program prints with --json."""
        return self._report("json")

    def save(self, path: "str | os.PathLike[str]") -> None:
        """Writes the report that the extension names: .json, .csv, .xml, .md, .html or .png."""
        with respelling_errors(self.command):
            checked(library.te_result_save(self._handle.address, c_string(path)))

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self._text(self._verbosity)

    def __repr__(self) -> str:
        return f"<Result {' '.join(self._text(-1).split())}>"

    def _repr_html_(self) -> str:
        # In a frame, since the report is a whole page with its own styles and scripts.
        return (
            f'<iframe srcdoc="{html.escape(self._report("html"))}" sandbox="allow-scripts" '
            'title="tensoreval report" style="width:100%;height:36em;border:0"></iframe>'
        )

    @cached_property
    def _json(self) -> Json:
        return dict(json.loads(self.to_json()))

    @property
    def _lone(self) -> Item | None:
        return next(iter(self.tensors.values())) if len(self.tensors) == 1 else None

    def _text(self, verbosity: int) -> str:
        with respelling_errors(self.command):
            text = text_from(library.te_result_text, self._handle.address, verbosity)
        return respelled(text, self.command).rstrip("\n")

    def _report(self, extension: str) -> str:
        with respelling_errors(self.command):
            return text_from(library.te_result_report, self._handle.address, extension.encode())
