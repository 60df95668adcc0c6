"""Kernels that work across lanes, which no OpenCL runtime here can run.

`gpudec run` runs each kernel's machine code, and again that of its decompiled and recompiled source. Both
must give the values that NumPy works out.
"""

import argparse
import functools
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from . import compilers, product
from .launch import Array
from .product import Failed, Result

SOURCE = Path(__file__).with_suffix(".cl").read_text()
# For each build, the size of its wavefronts and what else it has.
BUILDS = {
    "gfx803/22": (64, []),
    "gfx900/22/O0": (64, []),
    "gfx90a/22": (64, ["MFMA"]),
    "gfx942/22/O3": (64, ["MFMA"]),
    "gfx1030/22": (32, ["RDNA"]),
    "gfx1030/22/w64": (64, ["RDNA"]),
    "gfx1100/22": (32, ["RDNA", "WMMA"]),
    "gfx1201/22": (32, ["RDNA"]),
}
ITEMS = 128


def groups(size: int, of: Callable[[Array], Array]) -> Callable[[Array], Array]:
    return lambda values: np.concatenate([np.broadcast_to(of(group), size) for group in values.reshape(-1, size)])


def halved(wave: Array) -> Array:
    return halved(wave // 2) if wave.max() > 100 else wave


def expectations(wave: int, features: list[str], numbers: Array) -> dict[str, Array]:
    shifted = groups(16, lambda row: np.append(row[1:], 7))(numbers)
    rules = {
        "butterfly_sum": groups(32, np.sum),
        "row_maximum": groups(16, np.max),
        "swizzle_minimum": groups(8, np.min),
        "lane_loop_sum": groups(wave, lambda lanes: np.sum(lanes[: numbers[0] % 8 + 8])),
        "row_scan": groups(16, np.cumsum),
        "shuffle_scan": groups(32, np.cumsum),
        "odd_lanes_below": groups(wave, lambda lanes: np.cumsum(lanes & 1) - (lanes & 1)),
        "rotate_up": groups(32, lambda lanes: np.roll(lanes, 3)),
        "shift_in_odd_rows": lambda _: np.where(np.arange(ITEMS) & 16, shifted, 7),
        "first_of_the_odd": groups(wave, lambda lanes: (lanes & 1) * lanes[np.argmax(lanes & 1)]),
        "count_votes": groups(wave, lambda lanes: np.sum(lanes % 3 == 0)),
        "halve_until_all_small": groups(wave, halved),
    }
    if "RDNA" in features:
        rules |= {"swap_rows": groups(32, lambda rows: np.roll(rows, 16)), "reverse_eights": groups(8, np.flip)}
    return {name: rule(numbers).astype("u4") for name, rule in rules.items()}


# A build, a kernel, its work-items, its buffers, and what the last buffer must hold afterwards.
Case = tuple[str, str, int, list[Array], Array]


def cases() -> list[Case]:
    random = np.random.default_rng(1)
    numbers = (random.integers(1, 1 << 20, ITEMS) >> np.arange(ITEMS) // 16).astype("u4")
    a, b, c = random.integers(-8, 8, (3, 16, 16)).astype("f4")
    found: list[Case] = []
    for build, (wave, features) in BUILDS.items():
        for name, expected in expectations(wave, features, numbers).items():
            found.append((build, name, ITEMS, [numbers, np.zeros(ITEMS, "u4")], expected))
        found += [(build, name.lower(), wave, [a, b, c], a @ b + c) for name in features if name.endswith("MA")]
    return found


def interpret(command: str, binary: Path, case: Case, what: str) -> None:
    _, kernel, items, buffers, expected = case
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{index}.npy") for index in range(len(buffers))]
        for file, buffer in zip(files, buffers, strict=True):
            np.save(file, np.ascontiguousarray(buffer))
        grid = ["--global", items, "--local", items]
        product.call(command, "run", binary, "--function", kernel, *grid, "-o", Path(folder, "out"), *files)
        written = np.load(Path(folder, "out", files[-1].name))
        differ = np.count_nonzero(written.ravel().view(expected.dtype) != expected.ravel())
    if differ:
        raise Failed("wrong", f"{what}: {differ} values differ")


def check(args: argparse.Namespace, case: Case) -> Result:
    build, kernel, *_ = case
    wave, features = BUILDS[build]
    try:
        binary = compilers.compile_kernel(SOURCE, build, f"-DWAVE={wave}", *[f"-D{name}" for name in features])
        interpret(args.gpudec, binary, case, "the binary")
        output = product.call(args.gpudec, "decompile", "--function", kernel, binary)
        interpret(args.gpudec, compilers.compile_kernel(output, build), case, "the recompiled output")
        return Result(kernel, build, "same")
    except Failed as error:
        # Every source here must compile.
        return Result(kernel, build, error.verdict.replace("skipped", "broken"), error.detail)


def main() -> int:
    args = product.options(__doc__).parse_args()
    product.require(args.gpudec)
    return product.finish(product.run_all(functools.partial(check, args), cases(), args.jobs), args.need)


if __name__ == "__main__":
    sys.exit(main())
