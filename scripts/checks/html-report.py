#!/usr/bin/env python3
"""Drives the HTML report in Chromium: sorting, filtering, zooming, hostile names, size and widths.

Usage: scripts/checks/html-report.py [--binary build/bin/tensoreval] [--screenshots DIR]
"""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page, expect, sync_playwright
from safetensors.numpy import save_file

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "data-samples"
HOSTILE_NAMES = [
    "</script><script>window.injected = true</script>",
    '"><img src=x onerror="window.injected = true">',
    "<!--<script>",
    "&lt;b&gt; ${name} __proto__",
]
ITEM_ROWS = ".items tbody tr"
CUT_TABLES = """[...document.querySelectorAll(".scroller")]
    .filter((table) => table.scrollWidth > table.clientWidth).length"""


@dataclass
class Checker:
    binary: Path
    browser: Browser
    folder: Path
    screenshots: Path | None

    def report(self, name: str, *arguments: str | Path) -> Path:
        path = self.folder / f"{name}.html"
        command = [self.binary, *arguments, "--report", path, "--report-only", "-q"]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        return path

    def planted_report(self, name: str, errors: dict[str, float]) -> Path:
        """The report on tensors of these names, each with about that much relative error."""
        random = np.random.default_rng(1)
        golden = {key: random.standard_normal((64, 64), np.float32) for key in errors}
        test = {
            key: golden[key] + error * random.standard_normal((64, 64), np.float32)
            for key, error in errors.items()
        }
        save_file(golden, self.folder / "golden.safetensors")
        save_file(test, self.folder / "test.safetensors")
        return self.report(name, "diff", "golden.safetensors", "test.safetensors")

    @contextmanager
    def opened(self, path: Path, width: int = 1400) -> Iterator[Page]:
        """Opens a report. It must raise no error, request no other file and fit its window."""
        page = self.browser.new_page(
            viewport={"width": width, "height": 900},
            color_scheme="light" if width > 600 else "dark",
        )
        faults: list[str] = []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: faults.append(request.url))
        page.goto(path.as_uri())
        yield page
        if width >= 800:
            page.wait_for_timeout(100)  # Tables are fitted a frame after the layout.
            assert page.evaluate(CUT_TABLES) == 0, "a table is cut off"
        assert set(faults) == {path.as_uri()}, faults
        assert page.evaluate("document.documentElement.scrollWidth") <= width, "the page overflows"
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        if self.screenshots:
            page.screenshot(path=self.screenshots / f"{path.stem}-{width}.png", full_page=True)
        page.close()


def shown_names(page: Page) -> list[str]:
    return list(page.locator(f"{ITEM_ROWS} td:first-child").all_text_contents())


def seconds_to_load(page: Page) -> float:
    """The main thread's CPU time for a reload, which other work on the machine hardly moves."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.reload()
    metrics = session.send("Performance.getMetrics")["metrics"]
    return float(next(entry["value"] for entry in metrics if entry["name"] == "TaskDuration"))


def check_sorting_and_filtering(checker: Checker) -> None:
    errors = {"layer1": 0.0, "layer2": 0.5, "layer10": 0.002, "other": 20.0}
    with checker.opened(checker.planted_report("sorted", errors)) as page:
        original = shown_names(page)
        by_error = sorted(errors, key=lambda name: errors[name])
        for expected in (by_error[::-1], by_error, original):
            page.get_by_role("button", name="rel_l2").click()
            assert shown_names(page) == expected, shown_names(page)
        page.get_by_role("button", name="tensor").click()
        assert shown_names(page) == list(errors)

        page.get_by_role("searchbox").fill("LAYER1")
        assert shown_names(page) == ["layer1", "layer10"]
        page.get_by_label("failing only").check()
        assert shown_names(page) == ["layer10"]
        page.locator(ITEM_ROWS).click()
        expect(page.locator(".detail h2")).to_have_text("layer10")


def check_hostile_names(checker: Checker) -> None:
    with checker.opened(
        checker.planted_report("hostile", dict.fromkeys(HOSTILE_NAMES, 1.0))
    ) as page:
        assert sorted(shown_names(page)) == sorted(HOSTILE_NAMES)
        for row, name in zip(page.locator(ITEM_ROWS).all(), shown_names(page), strict=True):
            row.click()
            expect(page.locator(".detail h2")).to_have_text(name)
        assert page.evaluate("window.injected") is None
        assert page.locator("img:not([src^='data:']), main script").count() == 0


def check_failures_lead(checker: Checker) -> None:
    names = [f"model.language_model.layers.{i:02}.self_attn.q_proj.weight" for i in range(70)]
    failing = names[9::10]
    path = checker.planted_report("failures", {name: float(name in failing) for name in names})
    for width in (800, 1400, 2000):
        with checker.opened(path, width) as page:
            assert shown_names(page)[: len(failing)] == failing
            expect(page.get_by_role("button", name="rel_l2")).to_be_visible()
            expect(page.locator(ITEM_ROWS).nth(len(failing) - 1)).to_be_in_viewport()
            page.get_by_label("failures first").uncheck()
            assert shown_names(page) == names


def check_zooming_and_flipping(checker: Checker) -> None:
    golden = np.random.default_rng(1).integers(0, 256, (1, 400, 600, 3), np.uint8)
    test = golden.copy()
    test[0, 100:104, 200:204] = 0
    np.save(checker.folder / "golden.npy", golden)
    np.save(checker.folder / "test.npy", test)
    with checker.opened(checker.report("zoom", "psnr", "golden.npy", "test.npy")) as page:
        golden_image, test_image = page.get_by_alt_text("Golden"), page.get_by_alt_text("Test")
        golden_image.click()
        expect(test_image).to_be_hidden()
        whole = golden_image.bounding_box()
        page.get_by_role("button", name="+").click()
        zoomed = golden_image.bounding_box()
        assert whole and zoomed and round(zoomed["width"] / whole["width"]) == 2
        x, y = whole["x"] + 200, whole["y"] + 100
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 50, y)
        page.mouse.up()
        moved = golden_image.bounding_box()
        assert moved and round(moved["x"] - zoomed["x"]) == 50
        page.keyboard.press("Space")
        expect(golden_image).to_be_hidden()
        assert test_image.bounding_box() == moved
        page.get_by_role("button", name="Worst area").click()
        expect(page.get_by_text("rows 72 to 135, columns 168 to 231")).to_be_visible()


def check_a_thousand_tensors(checker: Checker) -> None:
    path = checker.planted_report("large", {f"block.{i:03}": 1e-4 * 1.01**i for i in range(1000)})
    assert path.stat().st_size < 10_000_000
    with checker.opened(path) as page:
        size, seconds = path.stat().st_size, seconds_to_load(page)
        print(f"  1,000 tensors: {size / 1e6:.1f} MB, {seconds:.2f} s of CPU time to open")
        page.get_by_role("searchbox").fill("block.999")
        page.locator(ITEM_ROWS).click()
        expect(page.get_by_alt_text("Where the error lies")).to_be_visible()


def check_the_samples(checker: Checker) -> None:
    layers, logits, images = (SAMPLES / name for name in ("layers", "logits", "images"))
    scoring: list[str | Path] = [
        "--per-class",
        "--names",
        SAMPLES / "class_names.txt",
        "--no-files",
    ]
    trace = [SAMPLES / f"transformer/{name}.safetensors" for name in ("golden", "port_with_bug")]
    runs: dict[str, list[str | Path]] = {
        "Error by token": ["diff", *trace, "--trace"],
        "NHWC": ["diff", layers / "golden.safetensors", layers / "port_with_bug.safetensors"],
        "Worst rows": ["diff", logits / "lenet_f32.npy", logits / "lenet_int8.npy", "--logits"],
        "confusions": ["accuracy", logits / "lenet_f32.npy", SAMPLES / "labels.txt", *scoring],
        "Difference": ["psnr", images / "golden.npy", images / "degraded.npy", "--ssim"],
        "Values": ["stats", layers / "golden.safetensors"],
    }
    for text, arguments in runs.items():
        path = checker.report(text.lower().replace(" ", "-"), *arguments)
        for width in (2000, 1400, 800, 380):
            with checker.opened(path, width) as page:
                expect(page.locator(".card").get_by_text(text).first).to_be_visible()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "build/bin/tensoreval")
    parser.add_argument("--screenshots", type=Path, help="a folder for a picture of each page")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        checker = Checker(options.binary.resolve(), browser, Path(folder), options.screenshots)
        for check in (
            check_sorting_and_filtering,
            check_hostile_names,
            check_failures_lead,
            check_zooming_and_flipping,
            check_a_thousand_tensors,
            check_the_samples,
        ):
            print(check.__name__.replace("_", " "))
            check(checker)
    print("all checks hold")


if __name__ == "__main__":
    main()
