"""The programs that the benchmark runs, and the files that it runs them on."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

Argument = str | int | Path


class BenchError(Exception):
    pass


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run_step(*command: Argument) -> None:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")


class Workspace:
    def __init__(self, build: Path, data: Path, scale: float) -> None:
        self.build = build
        self.data = data
        self.scale = scale
        self.tool = build / "bin/tensoreval"
        self.floor = build / "bench/read_floor"
        self.measure = build / "bench/measure"

    def prepare(self) -> None:
        say(f"building in {self.build}")
        if not (self.build / "CMakeCache.txt").exists():
            run_step("cmake", "-S", ROOT, "-B", self.build, "-DCMAKE_BUILD_TYPE=Release")
        targets = ("tensoreval_cli", "tensoreval_python", "bench_measure", "bench_read_floor")
        run_step("cmake", "--build", self.build, "-j", os.cpu_count() or 1, "--target", *targets)
        self.data.mkdir(parents=True, exist_ok=True)

    @property
    def build_type(self) -> str:
        cache = (self.build / "CMakeCache.txt").read_text()
        return "".join(re.findall(r"^CMAKE_BUILD_TYPE:\w+=(.*)", cache, re.MULTILINE))

    @cached_property
    def python(self) -> str:
        """The interpreter of the peers; the first use may install their packages."""
        if named := os.environ.get("TENSOREVAL_PYTHON"):
            return named
        venv = self.build / "venv"
        wanted, installed = ROOT / "scripts/requirements.txt", venv / "requirements.txt"
        if not installed.exists() or installed.read_text() != wanted.read_text():
            say(f"installing {wanted} in {venv}; TENSOREVAL_PYTHON or --no-peers avoids that")
            run_step(sys.executable, "-m", "venv", venv)
            run_step(venv / "bin/python", "-m", "pip", "install", "-r", wanted)
            shutil.copy(wanted, installed)
        return str(venv / "bin/python")

    def peer_command(self, name: str, *arguments: Argument) -> list[Argument]:
        return [self.python, Path(__file__).with_name("peers.py"), name, *arguments]

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def file(self, suffix: str, recipe: Sequence[object], write: Callable[[Path], object]) -> Path:
        """A file named after its recipe, written unless an earlier run left it."""
        steps = [step.name if isinstance(step, Path) else str(step) for step in recipe]
        path = self.data / (hashlib.sha256(repr(steps).encode()).hexdigest()[:12] + suffix)
        if not path.exists():
            say(f"making {path.name}: {' '.join(steps)}")
            unfinished = path.with_stem("unfinished")
            write(unfinished)
            os.sync()  # Dirty pages would be written back during a timing, and cannot be dropped.
            unfinished.rename(path)
        return path

    def fill(self, options: str, suffix: str = ".bin") -> Path:
        def write(path: Path) -> None:
            run_step(self.tool, "fill", path, *options.split())

        return self.file(suffix, ["fill", options], write)

    def dump(self, source: Path, options: str, suffix: str = ".bin") -> Path:
        def write(path: Path) -> None:
            run_step(self.tool, "dump", source, path, *options.split())

        return self.file(suffix, ["dump", source, options], write)

    def hdf5(self, source: Path) -> Path:
        def write(path: Path) -> None:
            run_step(*self.peer_command("write_hdf5", source, path))

        return self.file(".h5", ["hdf5", source], write)
