"""The package inside a long-lived process: threads, signals, forks and memory."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tensoreval as te
from support import normal, python


def test_it_needs_no_other_package():
    printed = python("""
        import sys
        sys.modules["numpy"] = None
        import tensoreval as te
        te.assert_close([1.0, 2.0], [1.0, 2.0])
        print({"torch", "jax", "ml_dtypes", "onnx", "pytest"} & set(sys.modules))
        try:
            te.load("a.npy")
        except te.Error as error:
            print(str(error).split(":")[0])
    """)
    assert printed == "set()\nload() needs the package numpy"


def test_other_threads_run_meanwhile():
    values = np.broadcast_to(normal(1 << 16), (1 << 12, 1 << 16))
    worker = threading.Thread(target=te.diff, args=(values, values))
    started = last = time.monotonic()
    longest_pause = 0
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        longest_pause, last = max(longest_pause, time.monotonic() - last), time.monotonic()
    # With the GIL held, one pause would be nearly the whole time.
    assert longest_pause < (last - started) / 2


def test_many_threads_get_their_own_answers():
    def largest_difference(step):
        return te.diff(np.zeros(1 << 18), np.full(1 << 18, float(step))).metrics["max_abs"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(largest_difference, range(24))) == list(range(24))


INTERRUPTED = """
    import os, signal, threading, time
    import numpy as np, tensoreval as te
    signal.signal(signal.SIGINT, signal.default_int_handler)
    {prepare}
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        te.diff(endless, endless)
    except KeyboardInterrupt:
        timer.join()
        print("interrupted", te.diff([1], [1]).passed)
    {finish}
"""


def test_ctrl_c_stops_the_work():
    prepare = "endless = np.broadcast_to(np.ones(1 << 20, np.float32), (1 << 18, 1 << 20))"
    finish = "for t in threading.enumerate()[1:]: t.join(10); assert not t.is_alive()"
    assert python(INTERRUPTED.format(prepare=prepare, finish=finish)) == "interrupted True"


def test_ctrl_c_returns_from_a_pipe_that_stays_silent():
    prepare = "os.mkfifo('pipe'); endless = 'pipe'"
    code = INTERRUPTED.format(prepare=prepare, finish="").replace("endless, endless", "endless, 1")
    assert python(code) == "interrupted True"


def test_it_works_after_a_fork_and_at_exit():
    printed = python("""
        import atexit, os, warnings
        import numpy as np, tensoreval as te
        warnings.simplefilter("ignore", DeprecationWarning)
        values = np.ones(1 << 21)
        passes = lambda: te.diff(values, values, threads=3).passed
        passes()
        if os.fork() == 0:
            os._exit(0 if passes() and te.diff(values, values, threads=2) else 1)
        print(os.wait()[1], passes())
        atexit.register(lambda: print(passes()))
    """)
    assert printed == "0 True\nTrue"


def test_nothing_leaks():
    printed = python("""
        import gc, os
        import numpy as np, tensoreval as te
        gc.disable()  # Memory must not wait for the collector either.
        values = np.linspace(1, 2, 512)
        np.save("values.npy", values)

        def use(rounds):
            for _ in range(rounds):
                repr(te.diff({"a": values.copy()}, "values.npy"))
                te.load("values.npy")
                try:
                    te.diff(np.ones(4096), "absent.npy")
                except te.Error:
                    pass
            resident = int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")
            return np.array([resident, len(os.listdir("/proc/self/fd"))])

        before = use(100)
        print(*use(400) - before)
    """)
    grown_bytes, descriptors = map(int, printed.split())
    # A leak of one array, or of one result, in each round would be more.
    assert grown_bytes < 300_000
    assert descriptors == 0
