"""The rows of the benchmark, and their targets."""

import array
import json
import random
import re
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .model import Answer, Case, Peer, Variant
from .quantised import diff_quantised
from .workspace import Argument, Workspace

# A GiB of f32 is 1,024 blocks, and a block is one image of 64 or 256 channels.
BLOCK = 1 << 18
BLOCKS = 1024
HEIGHT, WIDTH = 1080, 1920


def size_text(path: Path) -> str:
    size = path.stat().st_size
    return f"{size / 2**30:g} GiB" if size % 2**30 == 0 else f"{size / 2**20:.0f} MiB"


def python_peer(space: Workspace, name: str, function: str, *arguments: Argument) -> Peer:
    return Peer(name, lambda: space.peer_command(function, *arguments))


def normal(space: Workspace, elements: int, seed: int = 1) -> Path:
    return space.fill(f"--shape {elements} --dtype f32 --pattern normal --seed {seed}")


def close_pair(space: Workspace, share: float = 1) -> tuple[Path, Path]:
    """An f32 pair that passes, though nearly all elements differ in their last bits."""
    golden = normal(space, round(space.scaled(BLOCKS) * BLOCK * share))
    return golden, space.dump(golden, "--dtype f32 --scale 1.000001 --to-dtype f32")


def diff_f32(space: Workspace) -> Case:
    golden, test = close_pair(space)
    numpy = python_peer(space, "NumPy script", "numpy_diff", golden, test)
    numpy.speedup = 15
    h5diff = Peer(
        "h5diff",
        lambda: ["h5diff", "--relative=1e-5", space.hdf5(golden), space.hdf5(test)],
        read_answer=lambda output: {"failed": int("differences found" in output)},
        needs="h5diff",
    )
    return Case(
        f"`diff`, f32, 2 x {size_text(golden)}",
        ["diff", golden, test, "--dtype", "f32"],
        most_floors=1.35,
        most_megabytes=64,
        peers=[
            numpy,
            python_peer(space, "torch.testing.assert_close", "torch_assert_close", golden, test),
            python_peer(space, "Polygraphy", "polygraphy", golden, test),
            h5diff,
        ],
        cold=True,
    )


def diff_unrelated(space: Workspace, explain: bool) -> Case:
    golden, test = (normal(space, space.scaled(BLOCKS) * BLOCK, seed) for seed in (1, 2))
    return Case(
        "`diff`, every element different" + ("" if explain else ", `--no-explain`"),
        ["diff", golden, test, "--dtype", "f32", *([] if explain else ["--no-explain"])],
        exit_code=1,
        most_floors=4 if explain else 2,
        per_isa=not explain,
    )


def narrowed(space: Workspace, dtype: str, factor: float) -> Path:
    source = normal(space, space.scaled(BLOCKS) * BLOCK)
    return space.dump(source, f"--dtype f32 --scale {factor} --to-dtype {dtype}")


def diff_narrow(space: Workspace, dtype: str, factors: tuple[float, float], floors: float) -> Case:
    golden, test = (narrowed(space, dtype, factor) for factor in factors)
    title = f"`diff`, {dtype}, 2 x {size_text(golden)}"
    options = ["--dtype", dtype, *(["--atol", "1"] if dtype in ("i8", "u8") else [])]
    return Case(title, ["diff", golden, test, *options], most_floors=floors)


def diff_identical(space: Workspace) -> Case:
    golden = narrowed(space, "bf16", 1)
    arguments: list[Argument] = ["diff", golden, space.dump(golden, "--dtype bf16")]
    return Case("`diff`, identical bf16", [*arguments, "--dtype", "bf16"], most_floors=1.3)


def diff_baseline(space: Workspace) -> Case:
    golden, test, baseline = (narrowed(space, "bf16", factor) for factor in (1, 1.002, 0.998))
    return Case(
        f"`diff --baseline`, bf16, 3 x {size_text(golden)}",
        ["diff", golden, test, "--baseline", baseline, "--dtype", "bf16"],
        most_floors=2.2,
    )


def write_deflated(path: Path, source: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(source, "values.npy")


def diff_npz(space: Workspace) -> Case:
    plain = [space.dump(path, "--dtype f32", ".npy") for path in close_pair(space, 0.1)]
    golden, test = (
        space.file(".npz", ["deflated", path], partial(write_deflated, source=path))
        for path in plain
    )
    return Case(
        f"`diff`, compressed .npz of 2 x {size_text(plain[0])}",
        ["diff", golden, test],
        variant=Variant("the same values in .npy", ["diff", *plain], None),
        per_isa=False,
    )


def nhwc_pair(space: Workspace, channels: int, side: int) -> tuple[Path, Path, str, str]:
    """The close pair with TEST in NHWC order, and the two shapes."""
    golden, close = close_pair(space)
    images = space.scaled(BLOCKS) * BLOCK // (channels * side * side)
    nchw, nhwc = f"{images},{channels},{side},{side}", f"{images},{side},{side},{channels}"
    options = f"--dtype f32 --offset 0 --shape {nchw} --layout nchw --to-layout nhwc"
    return golden, space.dump(close, options), nchw, nhwc


def diff_layouts(space: Workspace, channels: int, side: int) -> Case:
    golden, test, nchw, nhwc = nhwc_pair(space, channels, side)
    golden_options = f"--golden-offset 0 --golden-shape {nchw} --golden-layout nchw"
    options = f"--dtype f32 {golden_options} --test-shape {nhwc} --test-layout nhwc"
    title = f"`diff`, NHWC against NCHW, {channels} channels"
    return Case(title, ["diff", golden, test, *options.split()], most_floors=3.5)


def diff_layout_bug(space: Workspace) -> Case:
    golden, test, nchw, _ = nhwc_pair(space, 64, 64)
    return Case(
        "`diff`, a layout bug found and explained",
        ["diff", golden, test, "--dtype", "f32", "--shape", nchw],
        exit_code=1,
        finding="permuted",
        most_floors=4,
        per_isa=False,
    )


def diff_safetensors(space: Workspace) -> Case:
    raw = close_pair(space)
    golden, test = (space.dump(path, "--dtype f32", ".safetensors") for path in raw)
    return Case(
        "`diff`, safetensors",
        # `dump` names a tensor after the file that it came from.
        ["diff", golden, test, "--rename", f"{raw[1].stem}={raw[0].stem}"],
        most_megabytes=128,
        variant=Variant("the same bytes raw", ["diff", *raw, "--dtype", "f32"], 1.2),
        per_isa=False,
    )


def write_small_tensors(path: Path, count: int, factor: float) -> None:
    elements = 64
    entries = {
        f"layers.{i}.weight": {
            "dtype": "F32",
            "shape": [elements],
            "data_offsets": [4 * elements * i, 4 * elements * (i + 1)],
        }
        for i in range(count)
    }
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    draw = random.Random(1).random
    values = array.array("f", (factor * draw() for _ in range(count * elements)))
    path.write_bytes(len(header).to_bytes(8, "little") + header + values.tobytes())


def diff_many(space: Workspace) -> Case:
    count = space.scaled(100_000)
    golden, test = (
        space.file(
            ".safetensors",
            ["small tensors", count, factor],
            partial(write_small_tensors, count=count, factor=factor),
        )
        for factor in (1, 1.000001)
    )
    title = f"`diff`, {count:,} small tensors"
    return Case(title, ["diff", golden, test], most_seconds=3, most_megabytes=300, per_isa=False)


def diff_tiny(space: Workspace) -> Case:
    values = normal(space, 16)
    golden, test = (
        space.dump(values, f"--dtype f32 --to-dtype {t}", ".npy") for t in ("f64", "f32")
    )
    return Case("`diff`, two tiny files", ["diff", golden, test], most_seconds=0.01, per_isa=False)


def diff_tenfold(space: Workspace) -> Case:
    tenth: list[Argument] = ["diff", *close_pair(space, 0.1), "--dtype", "f32"]
    return Case(
        "`diff`, ten times the size",
        ["diff", *close_pair(space), "--dtype", "f32"],
        variant=Variant("a tenth of the size", tenth, most_time_ratio=11, most_memory_ratio=1.1),
        per_isa=False,
    )


def diff_logits(space: Workspace) -> Case:
    rows, classes = space.scaled(2048), 50257
    golden = normal(space, rows * classes)
    test = space.dump(golden, "--dtype f32 --scale 1.1 --to-dtype f32")
    torch = python_peer(space, "torch kl_div", "torch_kl_div", golden, test, classes)
    torch.speedup, torch.agreement = 6, 1e-3
    options = f"--dtype f32 --shape {rows},{classes} --logits --gates-only --max kl_mean=0.1"
    title = f"`diff --logits`, [{rows},{classes}] f32"
    return Case(title, ["diff", golden, test, *options.split()], most_floors=4, peers=[torch])


def top5(space: Workspace) -> Case:
    rows, classes = space.scaled(250_000), 1000
    scores = normal(space, rows * classes)
    lines = (f"{label}\n" for label in random.Random(1).choices(range(classes), k=rows))
    labels = space.file(".txt", ["labels", rows], lambda path: path.write_text("".join(lines)))
    return Case(
        f"`top5`, [{rows},{classes}] f32",
        ["top5", scores, labels, "--dtype", "f32", "--classes", classes, "--no-files"],
        most_floors=1.3,
        peers=[python_peer(space, "torch.topk", "torch_topk", scores, labels, classes)],
        cold=True,
    )


def plane_pair(space: Workspace, planes: int) -> tuple[Path, Path, list[str]]:
    options = f"--dtype u8 --shape {planes},{HEIGHT},{WIDTH}"
    golden = space.fill(f"{options} --pattern uniform --seed 1")
    test = space.dump(golden, f"{options} --scale 0.9 --to-dtype u8")
    return golden, test, [*options.split(), "--layout", "nhw"]


def ffmpeg_answer(output: str) -> Answer:
    return {"psnr_pooled": float(re.findall(r"average:(\S+)", output)[-1])}


def psnr(space: Workspace) -> Case:
    planes = space.scaled(256)
    golden, test, options = plane_pair(space, planes)
    source = f"-f rawvideo -pixel_format gray -video_size {WIDTH}x{HEIGHT} -i".split()
    command: list[Argument] = ["ffmpeg", *source, test, *source, golden]
    command += ["-lavfi", "psnr", "-f", "null", "-"]
    return Case(
        f"`psnr`, {planes} u8 1080p planes",
        ["psnr", golden, test, *options],
        most_floors=1.4,
        peers=[Peer("ffmpeg psnr", lambda: command, read_answer=ffmpeg_answer, needs="ffmpeg")],
        cold=True,
    )


def ssim(space: Workspace) -> Case:
    planes = space.scaled(16)
    golden, test, options = plane_pair(space, planes)
    skimage = python_peer(space, "scikit-image", "skimage_ssim", golden, test, HEIGHT, WIDTH)
    skimage.speedup = 30
    title = f"`psnr --ssim`, {planes} u8 1080p planes"
    return Case(title, ["psnr", golden, test, *options, "--ssim"], peers=[skimage])


def stats(space: Workspace) -> Case:
    values = normal(space, space.scaled(BLOCKS) * BLOCK)
    return Case(
        f"`stats`, f32, {size_text(values)}",
        ["stats", values, "--dtype", "f32"],
        most_floors=1.4,
        peers=[python_peer(space, "NumPy script", "numpy_stats", values)],
    )


def text(space: Workspace) -> Case:
    rows, columns = space.scaled(10_000), 1000
    values = normal(space, rows * columns)
    table = space.dump(values, f"--dtype f32 --shape {rows},{columns}", ".csv")
    loadtxt = python_peer(space, "numpy.loadtxt", "numpy_loadtxt", table)
    loadtxt.speedup = 3
    title = f"`stats`, {size_text(table)} of CSV"
    return Case(title, ["stats", table], peers=[loadtxt], per_isa=False)


def transposed_dump(space: Workspace) -> Case:
    rows = space.scaled(131_072)
    values = normal(space, rows * 1024)
    # As text, so that the floor does not read it.
    plain: list[Argument] = ["dump", values, str(values.with_name("dumped.bin")), "--dtype", "f32"]
    return Case(
        f"`dump --permute 1,0`, [{rows},1024] f32",
        [*plain, "--shape", f"{rows},1024", "--permute", "1,0"],
        variant=Variant("the same without `--permute`", plain, 3),
        per_isa=False,
    )


def video(space: Workspace) -> Case:
    frames = space.scaled(128)
    golden, test, _ = plane_pair(space, 2 * frames)
    options = ["--pixel-format", "yuv422p", "--size", f"{WIDTH}x{HEIGHT}"]
    title = f"`psnr`, {frames} frames of 1080p yuv422p"
    return Case(title, ["psnr", golden, test, *options], per_isa=False)


CASES: dict[str, Callable[[Workspace], Case]] = {
    "diff": diff_f32,
    "different": partial(diff_unrelated, explain=False),
    "unexplained": partial(diff_unrelated, explain=True),
    "explained": diff_layout_bug,
    "f16": partial(diff_narrow, dtype="f16", factors=(1, 1.0002), floors=2),
    "bf16": partial(diff_narrow, dtype="bf16", factors=(1, 1.002), floors=2),
    "identical": diff_identical,
    "baseline": diff_baseline,
    "i8": partial(diff_narrow, dtype="i8", factors=(20, 20.1), floors=1.8),
    "u8": partial(diff_narrow, dtype="u8", factors=(40, 40.1), floors=1.8),
    "f8e4m3": partial(diff_narrow, dtype="f8e4m3", factors=(1, 1.01), floors=2.8),
    **{kind.lower(): partial(diff_quantised, kind=kind) for kind in ("Q4_0", "Q8_0", "FP8")},
    "nhwc3": partial(diff_layouts, channels=3, side=256),
    "nhwc64": partial(diff_layouts, channels=64, side=64),
    "nhwc256": partial(diff_layouts, channels=256, side=32),
    "safetensors": diff_safetensors,
    "npz": diff_npz,
    "many": diff_many,
    "tiny": diff_tiny,
    "tenfold": diff_tenfold,
    "logits": diff_logits,
    "top5": top5,
    "psnr": psnr,
    "ssim": ssim,
    "video": video,
    "stats": stats,
    "text": text,
    "transposed": transposed_dump,
}
