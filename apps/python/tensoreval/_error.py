"""The package's one exception."""

import importlib
from typing import Any


class Error(Exception):
    """Nothing was evaluated: what the program answers with exit code 2."""

    __module__ = "tensoreval"


def require(package: str, purpose: str) -> Any:
    """Imports a package that only some calls need."""
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise Error(f"{purpose} needs the package {package}: {error}") from error
