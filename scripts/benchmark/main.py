"""Times tensoreval, the read floor and other tools in turns, and prints Markdown tables.

Exits with 1 when a run goes wrong or an answer disagrees. A missed target is only marked.
At full size the generated files take about 26 GB; they are kept for the next run.
The peers' packages go into BUILD/venv, unless TENSOREVAL_PYTHON names a Python that has them.
"""

import argparse
import contextlib
import math
import os
import platform
import re
from pathlib import Path

from . import in_python
from .cases import CASES
from .runner import Runner, Settings
from .tables import all_tables
from .workspace import ROOT, BenchError, Workspace, say

ROWS = [*CASES, in_python.ROW]


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0))
    with contextlib.suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    add("--scale", type=float, default=1, help="share of the full size to run (default: 1)")
    add("--repeats", type=int, default=7, help="runs of tensoreval and the floor (default: 7)")
    add("--peer-repeats", type=int, default=2, help="runs of each peer (default: 2)")
    add("--no-peers", action="store_true", help="leave out the other tools")
    add("--no-isas", action="store_true", help="run only on the best instruction set")
    add("--no-cold", action="store_true", help="run only from the page cache")
    add("--threads", type=int, default=usable_cores(), help="default: all usable cores")
    add("--build", type=Path, default=ROOT / "build", help="CMake's folder (default: build)")
    add("--data", type=Path, help="folder of the generated files (default: BUILD/bench/data)")
    options = parser.parse_args()
    if unknown := [row for row in options.rows if row not in ROWS]:
        parser.error(f"there is no row '{unknown[0]}'; the rows are {', '.join(ROWS)}")
    if min(options.scale, options.repeats, options.peer_repeats, options.threads) <= 0:
        parser.error("--scale, --repeats, --peer-repeats and --threads must be positive")
    return options


def describe_machine(runner: Runner) -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    parts = [
        models[0] if models else platform.machine(),
        f"{runner.settings.threads} threads",
        *runner.instruction_sets[:1],
        f"{runner.space.build_type} build",
        f"{runner.settings.repeats} runs",
    ]
    if runner.space.scale != 1:
        parts.append(f"{runner.space.scale:g} of the size that the targets are meant for")
    return ", ".join(parts) + ". Ratios are of minimum times."


def run_rows(options: argparse.Namespace) -> int:
    build = options.build.resolve()
    space = Workspace(build, (options.data or build / "bench/data").resolve(), options.scale)
    space.prepare()
    settings = Settings(
        threads=options.threads,
        repeats=options.repeats,
        peer_repeats=0 if options.no_peers else options.peer_repeats,
        per_isa=not options.no_isas,
        cold=not options.no_cold,
    )
    runner = Runner(space, settings)
    results, problems = [], []
    python_table = ""
    for row in options.rows or (CASES if options.no_peers else ROWS):
        try:
            if row == in_python.ROW:
                say(f"timing {row}")
                python_table = in_python.assert_close_table(runner)
                continue
            case = CASES[row](space)
            say(f"timing {row}")
            results.append(runner.run(case))
        except BenchError as error:
            problems.append(f"{row}: {error}")
    problems += [
        f"{rival.peer.name}: {rival.problem}"
        for result in results
        for rival in result.peers
        if rival.problem and rival.is_installed
    ]
    print("\n\n".join(filter(None, [describe_machine(runner), all_tables(results), python_table])))
    for problem in problems:
        say(f"bench: {problem}")
    return 1 if problems else 0


def main() -> int:
    try:
        return run_rows(parse_options())
    except (BenchError, OSError) as error:
        say(f"bench: {error}")
        return 1
