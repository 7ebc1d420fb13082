"""Runs the Python that the manual shows."""

import pytest
from support import ROOT, blocks, pages_with_sessions, run_sessions


@pytest.mark.parametrize("page", pages_with_sessions(need_torch=False), ids=lambda page: page.name)
def test_sessions_print_what_is_shown(page, tmp_path):
    run_sessions(page, tmp_path)


def test_the_fixtures_example_passes_once_its_goldens_are_written(pytester):
    pytester.makepyfile(test_ops="\n".join(blocks(ROOT / "docs/python.md", "python")))
    for words, status in (((), 1), (("--update-goldens",), 0), ((), 0)):
        assert pytester.runpytest("-p", "tensoreval.pytest_plugin", *words).ret == status
    assert (pytester.path / "goldens/test_ops/test_softmax.safetensors").exists()
