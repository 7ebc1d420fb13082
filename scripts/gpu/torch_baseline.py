"""Times PyTorch's unfused operations on the work of tests/gpu/timing.cpp, under the same names.

Prints "name<TAB>milliseconds". Given "small", it runs tiny sizes on the CPU, to test this script.
"""

import statistics
import sys
import time
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

SMALL = "small" in sys.argv
DEVICE = "cpu" if SMALL else "cuda"
SKIPPED = 77  # The exit status that gpu-check.sh reports as a skip.
PLANE = (27, 48) if SMALL else (1080, 1920)


def scaled(usual: int) -> int:
    return max(usual // 2048, 1) if SMALL else usual


def milliseconds(work: Callable[[], object]) -> float:
    if SMALL:
        began = time.perf_counter()
        work()
        return (time.perf_counter() - began) * 1000
    start = torch.cuda.Event(enable_timing=True)  # type: ignore[no-untyped-call, unused-ignore]
    stop = torch.cuda.Event(enable_timing=True)  # type: ignore[no-untyped-call, unused-ignore]
    start.record()
    work()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop))


def report(name: str, work: Callable[..., object], *operands: Tensor) -> None:
    work(*operands)
    times = [milliseconds(lambda: work(*operands)) for _ in range(7)]
    print(f"{name}\t{statistics.median(times)}", flush=True)


def noisy_pair(dtype: torch.dtype, *shape: int) -> tuple[Tensor, Tensor]:
    sigma, mean = (2, 0) if dtype.is_floating_point else (50, 128)
    golden = torch.randn(shape, device=DEVICE) * sigma + mean
    test = golden + torch.randn_like(golden) * sigma / 100
    if not dtype.is_floating_point:
        golden, test = golden.clamp(0, 255), test.clamp(0, 255)
    return golden.to(dtype), test.to(dtype)


def diff(golden: Tensor, test: Tensor) -> object:
    """Fewer metrics than the kernel's, and in the operands' own precision."""
    distance = (test - golden).abs()
    magnitude = golden.abs()
    return (
        (distance > 0.1 + 1e-3 * magnitude).sum(),
        distance.max(),
        distance.mean(),
        (distance / magnitude).max(),
        distance.norm() / golden.norm(),
        torch.dot(golden, test) / test.norm(),
    )


def assert_close(golden: Tensor, test: Tensor) -> None:
    torch.testing.assert_close(test, golden, atol=1, rtol=0.1)


def top5(scores: Tensor, labels: Tensor) -> object:
    return (scores.topk(5).indices == labels[:, None]).any(1).sum()


def squared_errors(golden: Tensor, test: Tensor) -> object:
    return (test.float() - golden.float()).square().mean((1, 2, 3))


def ssim(golden: Tensor, test: Tensor, taps: Tensor) -> object:
    def blur(image: Tensor) -> Tensor:
        across = functional.conv2d(image, taps.view(1, 1, 1, -1))
        return functional.conv2d(across, taps.view(1, 1, -1, 1))

    x, y = golden.float() / 255, test.float() / 255
    mean_x, mean_y = blur(x), blur(y)
    product, squares = mean_x * mean_y, mean_x * mean_x + mean_y * mean_y
    covariance, variances = blur(x * y) - product, blur(x * x) + blur(y * y) - squares
    local = (2 * product + 1e-4) * (2 * covariance + 9e-4) / ((squares + 1e-4) * (variances + 9e-4))
    return local.mean((1, 2, 3))


def kl(golden: Tensor, test: Tensor) -> object:
    terms = functional.kl_div(
        test.log_softmax(1), golden.log_softmax(1), reduction="none", log_target=True
    )
    return terms.sum(1), golden.argmax(1) == test.argmax(1)


def stats(values: Tensor) -> object:
    return values.isnan().sum(), (values == 0).sum(), values.aminmax(), torch.var_mean(values)


def main() -> None:
    if not SMALL and not torch.cuda.is_available():
        print("this PyTorch cannot use the GPU")
        sys.exit(SKIPPED)

    gibibyte = scaled(1 << 30)
    for name, dtype in ("f32", torch.float32), ("f16", torch.float16), ("bf16", torch.bfloat16):
        pair = noisy_pair(dtype, gibibyte // (torch.finfo(dtype).bits // 8))
        report(f"diff {name}", diff, *pair)
        if dtype != torch.float16:
            report(f"call: diff {name}", assert_close, *pair)
    report("call: diff, 1024 values", assert_close, *noisy_pair(torch.float32, 1024))

    scores = torch.randn(scaled(250_000), 1000, device=DEVICE)
    report("top5 f32", top5, scores, torch.randint(1000, scores.shape[:1], device=DEVICE))

    taps = torch.softmax(-(torch.arange(-5.0, 6.0, device=DEVICE) ** 2) / (2 * 1.5**2), 0)
    for name, dtype, images in ("u8", torch.uint8, 256), ("f32", torch.float32, 64):
        report(f"psnr {name}", squared_errors, *noisy_pair(dtype, images, 1, *PLANE))
        report(f"ssim {name}", ssim, *noisy_pair(dtype, 16, 1, *PLANE), taps)

    small_images = scaled(50_000)
    batch = noisy_pair(torch.uint8, small_images, 3, 32, 32)
    report("psnr u8, small images", squared_errors, *batch)
    planes = noisy_pair(torch.uint8, 3 * small_images, 1, 32, 32)
    report("ssim u8, small images", ssim, *planes, taps)

    golden, test = noisy_pair(torch.float32, scaled(2048), 50257)
    labels = torch.randint(50257, golden.shape[:1], device=DEVICE)
    report("kl f32", kl, golden, test)
    report("loss f32", functional.cross_entropy, golden, labels)
    report("kl bf16", kl, golden.bfloat16(), test.bfloat16())
    report("loss bf16", functional.cross_entropy, golden.bfloat16(), labels)
    report("stats f32", stats, torch.randn(gibibyte // 4, device=DEVICE))


if __name__ == "__main__":
    main()
