"""What the Python tests share. scripts/test-python.sh puts the program on the PATH."""

import doctest
import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import tensoreval as te

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "data-samples"


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def assert_reads_as(value, expected):
    """The other side is a file, so that a slip in reading memory cannot cancel out."""
    np.save("expected.npy", np.array(expected, np.float64, order="C"))
    result = te.diff("expected.npy", value, exact=True)
    assert result, result
    assert result.metrics["elements"] == np.size(expected)


def program(*arguments, env=None):
    return subprocess.run(
        ["tensoreval", *map(str, arguments)], capture_output=True, text=True, check=False, env=env
    )


def decoded_on_each_isa(operand):
    """Its values, once for each instruction set of this CPU: the decoders differ."""
    for isa in ("baseline", "sse4", "avx2", "avx512"):
        env = os.environ | {"TENSOREVAL_ISA": isa}
        done = program("dump", operand, "decoded.npy", "--dequantize", "--to-dtype=f32", env=env)
        if isa != "baseline" and "this CPU offers only" in done.stderr:
            return
        assert done.returncode == 0, done.stderr
        yield np.load("decoded.npy")


def program_json(*arguments):
    return json.loads(program(*arguments, "--json").stdout)


def python(code, **options):
    """What a fresh interpreter prints. It must end well, and say nothing on stderr."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        capture_output=True,
        text=True,
        check=False,
        timeout=120,
        **options,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with_sessions(need_torch):
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    sessions = {page: "".join(blocks(page, "pycon")) for page in pages}
    return [page for page, text in sessions.items() if text and ("torch" in text) == need_torch]


def run_sessions(page, folder):
    """Runs a page's `pycon` blocks as one doctest, in the current folder. `...` is any text."""
    (folder / "data-samples").symlink_to(SAMPLES)
    text = "\n".join(blocks(page, "pycon"))
    test = doctest.DocTestParser().get_doctest(text, {"__name__": "manual"}, page.name, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failed, attempted = runner.run(test)
    assert attempted > 0
    assert failed == 0
