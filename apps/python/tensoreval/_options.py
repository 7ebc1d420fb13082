"""Turns keyword arguments into options as the program's flags would give them."""

import numbers
import os
from collections.abc import Iterator, Mapping
from typing import Any

from ._error import Error
from ._native import options_of

# For these, by what help calls the value, a list is one value. For others a list of text repeats.
_SEPARATORS = {"NAMES": ",", "SLICE": ",", "WxH": "x"}


def _text_of(value: Any, keyword: str) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if isinstance(value, slice):
        parts = (value.start, value.stop, value.step)
        return ":".join("" if part is None else _text_of(part, keyword) for part in parts)
    if value is Ellipsis:
        return "..."
    if isinstance(value, list | tuple):
        return ",".join(_text_of(item, keyword) for item in value)
    if isinstance(value, type):  # numpy.float16
        return value.__name__
    if "dtype" in type(value).__name__.lower():
        return str(value).rpartition(".")[2]
    if type(value).__name__ == "device":
        return str(value)
    if hasattr(value, "tolist"):
        return _text_of(value.tolist(), keyword)
    raise Error(f"{keyword}: a value of type {type(value).__name__} is not text or a number")


def _uses(value: Any, keyword: str, value_name: str) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{key}={_text_of(item, keyword)}" for key, item in value.items()]
    if isinstance(value, bool) and value_name == "yes|no":
        return ["yes" if value else "no"]
    if isinstance(value, list | tuple):
        items = [_text_of(item, keyword) for item in value]
        if value_name in _SEPARATORS:
            return [_SEPARATORS[value_name].join(items)]
        if not all(isinstance(item, numbers.Real) for item in value) or not value:
            return items
    return [_text_of(value, keyword)]


def encoded(options: Mapping[str, Any], command: str) -> Iterator[tuple[str, str]]:
    """Each use of an option, as its name and its value. None leaves the default."""
    for keyword, value in options.items():
        if value is None:
            continue
        name = keyword.replace("_", "-")
        for use in _uses(value, keyword, options_of(command).get(name, "")):
            yield name, use
