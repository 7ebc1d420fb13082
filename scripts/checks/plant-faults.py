#!/usr/bin/env python3
"""Plants one fault at a time in a copy of the last commit, and checks that a test fails.

Usage: scripts/checks/plant-faults.py [CMAKE OPTION...]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]


class Fault(NamedTuple):
    name: str
    file: str
    right: str
    wrong: str
    tests: str


FAULTS = [
    Fault(
        "diff drops a block's tail",
        "kernels/cpu/diff.cpp",
        "if (done < length) add_uneven_block",
        "if (done + 1 < length) add_uneven_block",
        "unit_kernels",
    ),
    Fault(
        "diff takes the bound as a mismatch",
        "kernels/cpu/diff.cpp",
        "hn::Gt(d, hn::Add(atol, relative_part))",
        "hn::Ge(d, hn::Add(atol, relative_part))",
        "unit_kernels",
    ),
    Fault(
        "the f32 screen has no margin",
        "kernels/cpu/diff_screen-inl.h",
        "kMargin = 0x1p-20",
        "kMargin = 0",
        "unit_kernels",
    ),
    Fault(
        "diff forgets NaN",
        "kernels/cpu/diff.cpp",
        "if (!finite) add_nonfinite_pair",
        "if (!finite && test[i] == test[i]) add_nonfinite_pair",
        "unit_kernels",
    ),
    Fault(
        "64-bit integers pass through doubles",
        "kernels/cpu/diff.cpp",
        "state.max_abs_test) < 0x1p52",
        "state.max_abs_test) < 0x1p65",
        "unit_kernels",
    ),
    Fault(
        "f16 loses its infinities",
        "kernels/cpu/floats-inl.h",
        "from_small_float<5, 10, true>",
        "from_small_float<5, 10, false>",
        "unit_kernels",
    ),
    Fault(
        "the screen lets an error past the value itself",
        "kernels/cpu/diff_scan-inl.h",
        "hn::Sub(g, hn::Sub(t, g))",
        "hn::MulSub(hn::Set(kFloats, 2.001F), g, t)",
        "unit_kernels",
    ),
    Fault(
        "the GPU's screen rounds a distance to the nearest",
        "kernels/cuda/diff_screens.cuh",
        "fmaxf(__fsub_ru(t, g), __fsub_ru(g, t))",
        "fabsf(t - g)",
        "unit_cuda",
    ),
    Fault(
        "the GPU's screen counts a doubtful mismatch",
        "kernels/cuda/diff_screens.cuh",
        "if (possible != certain) return false;",
        "",
        "unit_cuda",
    ),
    Fault(
        "the GPU's screen overlooks max_ulp",
        "kernels/cuda/diff_screens.cuh",
        "state.max_ulp * settings_",
        "2 * state.max_ulp * settings_",
        "unit_cuda",
    ),
    Fault(
        "the GPU's screen of bytes overlooks max_rel",
        "kernels/cuda/diff_screens.cuh",
        "ceil(state.max_rel * 0x1p16)",
        "ceil(state.max_rel * 0x1.1p16)",
        "unit_cuda",
    ),
    Fault(
        "the GPU's sums in f32 take any scale",
        "kernels/cuda/diff_sums.cuh",
        "size > 0x1p-44F &&",
        "",
        "unit_cuda",
    ),
    Fault(
        "the GPU's rows keep their masks",
        "kernels/cuda/diff.cu",
        "sums.gg < row_params.mask_level * row_params.mask_level &&",
        "",
        "unit_cuda",
    ),
    Fault(
        "the plan leaves out a partial chunk",
        "lib/engine/plan.cpp",
        "(shape_[axis] + step_[axis] - 1) / step_[axis]",
        "shape_[axis] / step_[axis]",
        "unit_kernels",
    ),
    Fault(
        "masks count towards the tolerance",
        "lib/metrics/scale.cpp",
        "std::max(kMaskLevel, -extremes.largest_usual)",
        "-HUGE_VAL",
        "cli",
    ),
    Fault(
        "gates excuse NaN",
        "lib/evaluate/diff/pair_checks.h",
        "state.nonfinite_mismatches == 0 &&",
        "",
        "cli",
    ),
    Fault(
        "any gate replaces the tolerance",
        "lib/evaluate/diff/verdict.cpp",
        "= measure.checks.gates_only ||",
        "= !checks.gates.empty() ||",
        "cli",
    ),
    Fault(
        "a missing tensor passes",
        "lib/evaluate/diff/verdict.cpp",
        " || !measure.checks.allow_missing",
        "",
        "cli",
    ),
    Fault(
        "NaN holds a gate",
        "lib/evaluate/gates.cpp",
        "value <= gate.bound",
        "!(value > gate.bound)",
        "cli",
    ),
    Fault(
        "shapes agree when their sizes do",
        "lib/inputs/pair.cpp",
        "left.tensor.shape == right.tensor.shape",
        "left.tensor.count() == right.tensor.count()",
        "cli",
    ),
    Fault(
        "merge takes a partial of other inputs",
        "lib/evaluate/partial.cpp",
        "run_identity(partial) != run_identity(usual)",
        "partial.arguments != usual.arguments",
        "cli",
    ),
]


def passes(build: Path, tests: str) -> bool:
    """Whether the test program passes. It is an error if it does not build."""
    target = f"test_{tests}"
    jobs = str(os.cpu_count() or 1)
    command = ["cmake", "--build", str(build), "--parallel", jobs, "--target", target]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    run = subprocess.run([build / "tests" / target, "--abort"], capture_output=True, check=False)
    return run.returncode == 0


def is_caught(source: Path, fault: Fault) -> bool:
    path = source / fault.file
    original = path.read_text()
    if original.count(fault.right) != 1:
        sys.exit(f"{fault.file} does not hold '{fault.right}' exactly once")
    path.write_text(original.replace(fault.right, fault.wrong))
    try:
        return not passes(source / "build", fault.tests)
    finally:
        path.write_text(original)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder)
        os.environ["CCACHE_BASEDIR"] = folder
        subprocess.run(["git", "clone", "--quiet", ROOT, source], check=True)
        options = ["-DTENSOREVAL_CUDA=OFF", "-DTENSOREVAL_UNITY=OFF", *sys.argv[1:]]
        configure = ["cmake", "--preset", "release", *options]
        subprocess.run(configure, cwd=source, check=True, stdout=subprocess.DEVNULL)
        for tests in sorted({fault.tests for fault in FAULTS}):
            if not passes(source / "build", tests):
                sys.exit(f"test_{tests} fails before any fault is planted")
        missed = 0
        for fault in FAULTS:
            caught = is_caught(source, fault)
            missed += not caught
            print("caught" if caught else "MISSED", fault.name, flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
