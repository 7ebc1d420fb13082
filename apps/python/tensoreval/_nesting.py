"""Names the parts of nested containers, as a .pt file's are named."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def is_path(value: object) -> bool:
    return isinstance(value, str) or hasattr(value, "__fspath__")


def members_of(value: Any) -> Iterable[tuple[object, Any]] | None:
    """A container's keys and values; None for anything else."""
    if isinstance(value, Mapping):
        return value.items()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value)]
    if isinstance(value, Sequence) and not isinstance(value, str | bytes | bytearray):
        return enumerate(value)
    return None


def joined(name: str, key: object) -> str:
    return f"{name}.{key}" if name else str(key)
