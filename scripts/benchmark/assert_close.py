"""Times te.assert_close and torch.testing.assert_close: `python assert_close.py ELEMENTS RUNS`.

Prints JSON: for each, the seconds of a call in each run, and what its first call adds to the
process's peak memory.
"""

import json
import resource
import sys
import timeit
from functools import partial

import tensoreval as te
import torch

# A run of small calls lasts about as long as one call on this many elements.
ELEMENTS_IN_A_RUN = 1 << 20


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def main() -> None:
    elements, runs = map(int, sys.argv[1:])
    torch.manual_seed(1)
    expected = torch.randn(elements)
    actual = expected * (1 + 2**-22)
    checks = {"tensoreval": te.assert_close, "torch": torch.testing.assert_close}
    megabytes = {}
    for name, check in checks.items():
        check(actual[:4], expected[:4])
        before = peak_megabytes()
        check(actual, expected)
        megabytes[name] = peak_megabytes() - before
    calls = max(1, ELEMENTS_IN_A_RUN // elements)
    seconds: dict[str, list[float]] = {name: [] for name in checks}
    for _ in range(runs):
        for name, check in checks.items():
            took = timeit.timeit(partial(check, actual, expected), number=calls)
            seconds[name].append(took / calls)
    print(json.dumps({"seconds": seconds, "megabytes": megabytes}))


if __name__ == "__main__":
    main()
