"""Flattens what the user passes into named arrays."""

from typing import Any

from ._array import Array, Unreadable
from ._error import Error
from ._frameworks import array_of
from ._load import read_file
from ._nesting import is_path, joined, members_of


def _place(name: str, label: str) -> str:
    return f"{label}:{name}" if name else label


def _add_file(path: Any, name: str, label: str, found: list[tuple[str, Array]]) -> None:
    file = read_file(path, {})
    if file.assumed or file.skipped:
        doubt = f"it would assume {file.assumed[0]}" if file.assumed else file.skipped[0]
        raise Error(f"{_place(name, label)}: {doubt}; pass what load() gives for {path} instead")
    for member, array in file.arrays.items():
        found.append((joined(name, member) if file.is_set else name, array))


def _array_at(value: Any, name: str, label: str) -> Array | None:
    try:
        return array_of(value)
    except Unreadable as problem:
        raise Error(f"{_place(name, label)}: {problem}") from problem.__cause__


def _add_members(value: Any, name: str, label: str, found: list[tuple[str, Array]]) -> None:
    """`value` is no array."""
    if is_path(value):
        return _add_file(value, name, label, found)
    if (members := members_of(value)) is None:
        kind = "None" if value is None else f"a {type(value).__name__}"
        wanted = "a path, an array, or a mapping or sequence of them"
        raise Error(f"{_place(name, label)}: {kind} is not {wanted}")
    for key, member in members:
        inner = joined(name, key)
        if (array := _array_at(member, inner, label)) is not None:
            found.append((inner, array))
        elif member is not None:
            _add_members(member, inner, label, found)


def arrays_in(value: Any, label: str) -> Array | list[tuple[str, Array]]:
    """A lone array, or a set. None inside a container is left out."""
    try:
        if (array := _array_at(value, "", label)) is not None:
            return array
        found: list[tuple[str, Array]] = []
        _add_members(value, "", label, found)
    except RecursionError:
        raise Error(f"{label}: it holds itself, or is nested too deeply") from None
    return found[0][1] if is_path(value) and not found[0][0] else found
