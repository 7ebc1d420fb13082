"""What a row of the benchmark is made of."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from .workspace import Argument

Answer = dict[str, float]


def last_line_as_json(output: str) -> Answer:
    return dict(json.loads(output.splitlines()[-1]))


@dataclass
class Peer:
    """Another program that does the same job."""

    name: str
    # Called only if peers run, since it may install packages or make files.
    command: Callable[[], list[Argument]]
    # How many times faster tensoreval should be.
    speedup: float | None = None
    read_answer: Callable[[str], Answer] = last_line_as_json
    # The relative difference allowed in its answer, since some peers work in f32.
    agreement: float = 1e-6
    # A program that has to be on the PATH.
    needs: str | None = None


@dataclass
class Variant:
    """A run of tensoreval on other files, which a case's time is compared with."""

    name: str
    arguments: list[Argument]
    most_time_ratio: float | None
    most_memory_ratio: float | None = None


@dataclass
class Case:
    title: str
    # The read floor reads each argument that is a path.
    arguments: list[Argument]
    exit_code: int = 0
    # A kind of finding that the run has to report.
    finding: str | None = None
    most_floors: float | None = None
    most_seconds: float | None = None
    most_megabytes: float | None = None
    peers: list[Peer] = field(default_factory=list)
    variant: Variant | None = None
    # Whether it is also timed on each instruction set, and from a cold cache.
    per_isa: bool = True
    cold: bool = False

    @property
    def files(self) -> list[Path]:
        return [argument for argument in self.arguments if isinstance(argument, Path)]
