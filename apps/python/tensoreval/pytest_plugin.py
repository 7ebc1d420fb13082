"""The `golden` fixture and `--update-goldens`. pytest finds this module by its entry point."""

import os
from pathlib import Path
from typing import Any

import pytest

from ._golden import Golden, folder_of, stem_of
from ._unused_goldens import Ledger

__all__ = ["Golden", "golden"]

_LEDGER = pytest.StashKey[Ledger]()
_WORKER_KEY = "tensoreval_goldens"


class _Bookkeeper:
    """Keeps the ledger. Under xdist each worker has one, and sends it to the controller's."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._ledger = config.stash[_LEDGER] = Ledger()
        self._stems: dict[str, str] = {}

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._ledger.collected.add(str(stem_of(item.path, item.nodeid)))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._stems = {item.nodeid: str(stem_of(item.path, item.nodeid)) for item in session.items}
        config = self._config
        partial = {
            folder_of(Path(os.path.abspath(config.invocation_params.dir / file)))
            for file, selects, _ in (argument.partition("::") for argument in config.args)
            if selects
        }
        if config.getoption("lf", False) or config.getoption("pyargs") or session.testsfailed:
            partial = {Path(stem).parent for stem in self._ledger.collected}
        self._ledger.partial_folders.update(map(str, partial))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed and report.nodeid in self._stems:
            self._ledger.passed.add(self._stems[report.nodeid])

    def pytest_sessionfinish(self) -> None:
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput[_WORKER_KEY] = self._ledger.as_lists()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._ledger.merge(getattr(node, "workeroutput", {}).get(_WORKER_KEY, {}))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for title, paths in (
            ("goldens written", sorted(self._ledger.written)),
            ("goldens that no test used", self._ledger.unused()),
        ):
            if paths:
                terminalreporter.section(title)
            for path in paths:
                terminalreporter.line(os.path.relpath(path, self._config.invocation_params.dir))


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("tensoreval").addoption(
        "--update-goldens",
        action="store_true",
        help="Write the goldens that are missing, and rewrite those that fail",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_Bookkeeper(config))


@pytest.fixture
def golden(request: pytest.FixtureRequest) -> Golden:
    """golden.check(tensors) compares them with a file in goldens/, beside the test."""
    stem = stem_of(request.path, request.node.nodeid)
    return Golden(stem, request.config.getoption("update_goldens"), request.config.stash[_LEDGER])
