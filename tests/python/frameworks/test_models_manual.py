"""Runs the Python that the manual shows with PyTorch."""

import pytest
from support import pages_with_sessions, run_sessions


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("page", pages_with_sessions(need_torch=True), ids=lambda page: page.name)
def test_sessions_print_what_is_shown(page, tmp_path):
    run_sessions(page, tmp_path)
