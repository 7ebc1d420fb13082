"""The rows that are timed inside one Python process, on tensors in its memory."""

import json
from pathlib import Path

from .runner import Runner, Timing
from .tables import section, verdict
from .workspace import Argument

ROW = "assert_close"
# Two f32 tensors of this many elements are 256 MB each.
LARGE = 64_000_000


def row(runner: Runner, elements: int, speedup: float) -> list[str]:
    space, script = runner.space, Path(__file__).with_name("assert_close.py")
    command: list[Argument] = ["env", f"PYTHONPATH={space.build / 'python'}", space.python, script]
    printed = runner.time(Timing(), [*command, elements, runner.settings.repeats])
    measured = json.loads(printed.splitlines()[-1])
    ours, theirs = (min(measured["seconds"][name]) for name in ("tensoreval", "torch"))
    return [
        f"{elements:,}",
        *(f"{seconds * 1000:.3g}" for seconds in (ours, theirs)),
        f"{theirs / ours:.1f}",
        " / ".join(f"{megabytes:.0f}" for megabytes in measured["megabytes"].values()),
        verdict(f"{speedup:g} x", theirs / ours >= speedup),
    ]


def assert_close_table(runner: Runner) -> str:
    return section(
        "`assert_close`",
        "`te.assert_close` and `torch.testing.assert_close` on two f32 tensors that pass.",
        ["Elements", "tensoreval, ms", "PyTorch, ms", "Speed-up", "MB added by each", "Target"],
        [row(runner, runner.space.scaled(LARGE), 10), row(runner, 1024, 1)],
    ).rstrip()
