"""Finds the goldens that no test uses. One whose test merely did not run is not among them."""

from dataclasses import dataclass, field
from pathlib import Path

from ._golden import FOLDER, SUFFIX, Usage, stem_of_golden


@dataclass
class Ledger(Usage):
    # The stems of the tests that exist, and of those that ran to their end.
    collected: set[str] = field(default_factory=set)
    passed: set[str] = field(default_factory=set)
    # The goldens' folders of the test files from which only some tests were collected.
    partial_folders: set[str] = field(default_factory=set)

    def as_lists(self) -> dict[str, list[str]]:
        return {name: list(paths) for name, paths in vars(self).items()}

    def merge(self, lists: dict[str, list[str]]) -> None:
        for name, paths in lists.items():
            getattr(self, name).update(paths)

    def unused(self) -> list[Path]:
        folders = {Path(stem).parent for stem in self.collected}
        whole = {folder for folder in folders if str(folder) not in self.partial_folders}

        def is_unused(path: Path) -> bool:
            stem = str(stem_of_golden(path))
            if stem in self.collected:
                return stem in self.passed and str(path) not in self.used
            test_file = path.parents[2] / f"{path.parent.name}.py"
            return path.parent in whole or not test_file.exists()

        homes = {folder.parents[1] for folder in folders}
        goldens = (path for home in homes for path in home.glob(f"{FOLDER}/*/*{SUFFIX}"))
        return sorted(filter(is_unused, goldens))
