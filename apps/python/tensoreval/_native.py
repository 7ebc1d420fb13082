"""The C functions of apps/python/native. ctypes releases the GIL around each."""

import ctypes
import functools
import json
import os
from collections.abc import Callable
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_void_p
from typing import Any, NoReturn

from ._error import Error

_SIZE = ctypes.POINTER(c_size_t)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "te_version": (c_char_p,),
    "te_error": (c_char_p,),
    "te_options": (c_void_p, c_char_p, _SIZE),
    "te_call_new": (c_void_p, c_char_p),
    "te_call_free": (None, c_void_p),
    "te_call_cancel": (None, c_void_p),
    "te_add_path": (c_bool, c_void_p, c_char_p, c_char_p),
    "te_add_set": (c_bool, c_void_p, c_char_p, c_char_p, c_bool),
    "te_add_array": (c_bool, c_void_p, c_char_p, c_char_p, c_void_p, c_char_p, c_int, c_char_p),
    "te_place_on_gpu": (c_bool, c_void_p, c_int, c_void_p),
    "te_add_rule": (c_bool, c_void_p),
    "te_add_option": (c_bool, c_void_p, c_char_p, c_char_p),
    "te_evaluate": (c_void_p, c_void_p),
    "te_result_free": (None, c_void_p),
    "te_result_passed": (c_bool, c_void_p),
    "te_result_text": (c_void_p, c_void_p, c_int, _SIZE),
    "te_result_report": (c_void_p, c_void_p, c_char_p, _SIZE),
    "te_report_form": (c_bool, c_char_p, ctypes.POINTER(c_bool)),
    "te_result_save": (c_bool, c_void_p, c_char_p),
    "te_file_open": (c_void_p, c_void_p),
    "te_file_free": (None, c_void_p),
    "te_file_description": (c_void_p, c_void_p, _SIZE),
    "te_file_copy": (c_bool, c_void_p, c_void_p, c_size_t, c_char_p, c_void_p),
}

library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libtensoreval_python.so"))
for _name, (_returns, *_takes) in _SIGNATURES.items():
    _function = getattr(library, _name)
    _function.restype, _function.argtypes = _returns, _takes


class NativeError(Error):
    """Its message still spells options as the program's flags."""


def checked(returned: Any) -> Any:
    """Raises for the null or false of a function that failed."""
    if not returned:
        raise NativeError(library.te_error().decode(errors="backslashreplace"))
    return returned


def text_from(function: Callable[..., int], *arguments: object) -> str:
    size = c_size_t()
    address = checked(function(*arguments, size))
    return ctypes.string_at(address, size.value).decode(errors="backslashreplace")


def c_string(text: "str | os.PathLike[str]") -> bytes:
    if type(text) is str and text.isascii() and "\0" not in text:
        return text.encode()
    try:
        encoded = os.fsencode(text)
    except UnicodeError as error:
        raise Error(f"{text!r} cannot be encoded: {error}") from None
    if b"\0" in encoded:
        raise Error(f"{text!r} holds a null character")
    return encoded


class Handle:
    """Owns a C++ object. Keep it while its address is in use."""

    __slots__ = ("_free", "address")

    def __init__(self, address: int | None, free: Callable[[int], None]) -> None:
        self._free, self.address = free, address
        checked(address)

    def __del__(self) -> None:
        if self.address:
            self._free(self.address)

    def __deepcopy__(self, memo: object) -> "Handle":
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("a tensoreval result cannot be pickled; pass its to_json() instead")


def version() -> str:
    return str(library.te_version().decode())


@functools.cache
def options_of(command: str) -> dict[str, str]:
    """Each option's name, with dashes, and what help calls its value: nothing for a flag."""
    return dict(json.loads(text_from(library.te_options, command.encode())))
