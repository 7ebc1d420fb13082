"""Respells the flags in the library's messages as Python keywords."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ._error import Error
from ._native import NativeError, options_of

_REPEATABLE = ("min", "max")
# What may follow a flag in a sentence, and is its value and not the next word.
_VALUE = (
    r"'[^']*'|\[[-\d,]*\]|\w+=[\w+-]+(?:\.\d[\w+-]*)?|-?\d(?:[\w,:/.+-]*\w)?|[A-Z]+(?:,[A-Z])*\b"
    r"|:[-\d:,]*[\d:]"
    r"|(?:yes|no|cpu|raw|text|torch|bool|n?[chw]{2,3}|(?:b?f|tf|i|u)\d\w*)\b"
)
_FLAG = re.compile(rf"(?<![^\s(])--([a-z][a-z0-9-]*)(?: ({_VALUE}))?(:?)")
_SUGGESTION = re.compile(r"^( *Try: )(--.*)$", re.MULTILINE)
_PROGRAM_PHRASES = {
    "`print` lists the names": "load() gives the names",
    "tensoreval print lists its tensors": "load() gives its tensors",
    "--json shows those of a run": "a result's `metrics` has those of a run",
    "--report chooses the form by the extension": "a report's extension chooses its form",
    "(-v shows all)": "(verbose=True shows all)",
}


def _value_of(text: str) -> Any:
    """A flag's value as it would be written in Python."""
    if re.fullmatch(r"-?\d+", text):
        return int(text)
    if re.fullmatch(r"-?\d+(,-?\d+)+", text):
        return tuple(map(int, text.split(",")))
    if re.fullmatch(r"-?\d*\.?\d+(e[+-]?\d+)?", text):
        return float(text)
    return {"yes": True, "no": False}.get(text, text)


def keywords_of(words: Sequence[str]) -> dict[str, Any]:
    """["--test-permute", "1,0"] as {"test_permute": (1, 0)}."""
    keywords: dict[str, Any] = {}
    name = ""
    for word in words:
        if word.startswith("--"):
            flag, equals, value = word[2:].partition("=")
            name = flag.replace("-", "_")
            keywords[name] = value if equals else True
        else:
            keywords[name] = word if name == "only" else _value_of(word)
    return keywords


def _as_keyword(match: re.Match[str], command: str) -> str:
    flag, value, colon = match.groups()
    name = flag.replace("-", "_")
    if options_of(command).get(flag) == "" and not colon:
        return f"{name}=True" + (f" {value}" if value else "")
    if value is None:
        return name + (colon or "=")
    if flag in _REPEATABLE and "=" in value:
        metric, _, bound = value.partition("=")
        value = f"{{{metric!r}: {bound}}}"
    elif not (value[0] in "'[" or value.isupper()):
        value = repr(_value_of(value))
    return f"{name}={value}{colon}"


def _suggested_keywords(match: re.Match[str]) -> str:
    try:
        keywords = keywords_of(shlex.split(match[2]))
    except ValueError:  # It is a tensor's name, and only looks like a suggestion.
        return match[0]
    return match[1] + ", ".join(f"{name}={value!r}" for name, value in keywords.items())


def respelled(text: str, command: str) -> str:
    for phrase, python in _PROGRAM_PHRASES.items():
        text = text.replace(phrase, python)
    text = _SUGGESTION.sub(_suggested_keywords, text)
    return _FLAG.sub(lambda match: _as_keyword(match, command), text)


def respelled_error(error: NativeError, command: str) -> Error:
    return Error(respelled(str(error), command))


@contextmanager
def respelling_errors(command: str) -> Iterator[None]:
    try:
        yield
    except NativeError as error:
        raise respelled_error(error, command) from None
