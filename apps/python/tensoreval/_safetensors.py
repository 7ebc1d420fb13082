"""Writes a safetensors file a tensor at a time, and in order. The safetensors package sorts."""

import ctypes
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from ._array import DTYPES, Array
from ._error import Error
from ._load import dense

_BLOCK_BYTES = 8 << 20


class SafetensorsWriter:
    def __init__(self, file: BinaryIO, path: Path, header_room: int) -> None:
        self._file, self._path = file, path
        self._data_start = 8 + header_room + -header_room % 8
        self._data_bytes = 0
        self._entries: dict[str, Any] = {}

    def add(self, name: str, array: Array) -> None:
        if name in self._entries or name == "__metadata__":
            raise Error(f"{self._path}: the name '{name}' is taken")
        array = dense(array, name)
        end = self._data_bytes + array.byte_count
        with _naming_errors(self._path):
            self._file.seek(self._data_start + self._data_bytes)
            self._file.write((ctypes.c_char * array.byte_count).from_address(array.address))
        self._entries[name] = {
            "dtype": DTYPES[array.dtype][1],
            "shape": array.shape,
            "data_offsets": (self._data_bytes, end),
        }
        self._data_bytes = end

    def finish(self, is_capture: bool) -> None:
        mark = {"__metadata__": {"tensoreval": "capture"}} if is_capture else {}
        header = json.dumps(mark | self._entries, separators=(",", ":")).encode()
        self._move_data_to(max(self._data_start, 8 + len(header) + -len(header) % 8))
        room = self._data_start - 8
        self._file.seek(0)
        self._file.write(room.to_bytes(8, "little") + header.ljust(room))

    def _move_data_to(self, start: int) -> None:
        """Moves the last block first, since the two ranges overlap."""
        if start == self._data_start:
            return
        for offset in reversed(range(0, self._data_bytes, _BLOCK_BYTES)):
            self._file.seek(self._data_start + offset)
            block = self._file.read(min(_BLOCK_BYTES, self._data_bytes - offset))
            self._file.seek(start + offset)
            self._file.write(block)
        self._data_start = start


@contextmanager
def _naming_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Error(f"{path}: cannot write it: {error.strerror}") from error


@contextmanager
def writing(path: Path, is_capture: bool, header_room: int = 0) -> Iterator[SafetensorsWriter]:
    """The file appears whole or not at all. If the header outgrows its room, the data is moved."""
    if path.suffix != ".safetensors":
        raise Error(f"{path}: the file is written as safetensors; end its name in .safetensors")
    target = path.resolve()
    partial = target.with_name(f".tensoreval-{secrets.token_hex(8)}")
    with _naming_errors(path):
        file = partial.open("x+b")
    try:
        writer = SafetensorsWriter(file, path, header_room)
        yield writer
        with _naming_errors(path):
            writer.finish(is_capture)
            file.close()
            os.replace(partial, target)
    finally:
        partial.unlink(missing_ok=True)
        with _naming_errors(path):
            file.close()
