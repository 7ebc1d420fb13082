"""The one place where a request to the library is built and run."""

import math
import struct
import threading
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ._array import Array
from ._error import Error
from ._native import Handle, c_string, checked, library
from ._options import encoded

Outcome = TypeVar("Outcome")

# Up to this much memory takes too little time to need a thread for Ctrl-C.
_BRIEF_BYTES = 4 << 20
# A GPU reads about this many times as much in that time.
_GPU_SPEED_UP = 1024
# How long Ctrl-C waits for work that does not heed it, such as a read from a pipe.
_SECONDS_TO_STOP = 0.5


class Call:
    """Inputs first, then options, then rules."""

    def __init__(self, command: str) -> None:
        self.command = command
        self._handle = Handle(library.te_call_new(command.encode()), library.te_call_free)
        self.address = self._handle.address
        self._arrays: list[Array] = []
        self._bytes = 0.0

    def add_path(self, role: str, path: Any) -> None:
        self._bytes = math.inf
        checked(library.te_add_path(self.address, role.encode(), c_string(path)))

    def add_array(self, role: str, label: str, array: Array) -> None:
        self._add_view(role.encode(), label, array, label)

    def add_set(
        self, role: str, label: str, arrays: list[tuple[str, Array]], is_capture: bool
    ) -> None:
        checked(library.te_add_set(self.address, role.encode(), c_string(label), is_capture))
        for name, array in arrays:
            self._add_view(None, name, array, f"{label}:{name}")

    def add_options(self, options: Mapping[str, Any]) -> None:
        for name, value in encoded(options, self.command):
            checked(library.te_add_option(self.address, c_string(name), c_string(value)))

    def add_rule(self, rule: Mapping[str, Any]) -> None:
        checked(library.te_add_rule(self.address))
        self.add_options(rule)

    def run(self, work: Callable[[], Outcome]) -> Outcome:
        """Returns work(). Ctrl-C cancels it."""
        if self._bytes <= _BRIEF_BYTES or threading.current_thread() is not threading.main_thread():
            return work()
        return self._run_on_a_thread(work)

    def _add_view(self, role: bytes | None, name: str, array: Array, place: str) -> None:
        kind, ordinal = array.device
        if not (array.is_on_host or array.is_on_cuda):
            device = f"a device of DLPack type {kind}"
            raise Error(f"{place}: it is on {device}; copy it to host memory")
        self._arrays.append(array)
        self._bytes += array.byte_count / (_GPU_SPEED_UP if array.is_on_cuda else 1)
        rank = len(array.shape)
        axes = struct.pack(f"{2 * rank}q", *array.shape, *array.strides)
        dtype = array.dtype.encode()
        checked(
            library.te_add_array(
                self.address, role, c_string(name), array.address, dtype, rank, axes
            )
        )
        if array.is_on_cuda:
            checked(library.te_place_on_gpu(self.address, ordinal, array.stream))

    def _run_on_a_thread(self, work: Callable[[], Outcome]) -> Outcome:
        """Python handles signals only on the main thread, and only outside C."""
        outcomes: list[Outcome] = []
        errors: list[BaseException] = []
        finished = threading.Event()

        # The thread holds the call, and so the arrays, even once nobody waits for it.
        def attempt(_call: Call) -> None:
            try:
                outcomes.append(work())
            except BaseException as error:  # noqa: BLE001 - The main thread raises it.
                errors.append(error)
            finished.set()

        thread = threading.Thread(target=attempt, args=(self,), name="tensoreval", daemon=True)
        try:
            try:
                thread.start()
            except RuntimeError:  # The interpreter is shutting down, or is out of threads.
                return work()
            # With a timeout, since the signal may go to another thread and not end the wait.
            while not finished.wait(0.1):
                pass
        except BaseException:
            if thread.ident is not None:
                library.te_call_cancel(self.address)
                finished.wait(_SECONDS_TO_STOP)
                errors.clear()
            raise
        thread.join()
        if errors:
            raise errors.pop()
        return outcomes.pop()
