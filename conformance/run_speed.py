"""Times `gpudec run` beside Oclgrind on the same kernels and launches, and `gpudec verify` on each kernel.

Each kernel's first launch is made --scale times as wide, and each buffer as long as that needs. Both run on one core.
Ours is the whole process, with its files, lifting and race detection. Oclgrind's is the launch alone, of its optimised
build, without its race detector.
"""

import dataclasses
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from . import compilers, launch, product
from .product import Failed

launch.RUNTIMES["timed"] = launch.RUNTIMES["oclgrind"] | {"OCLGRIND_BUILD_OPTIONS": ""}


def seconds(command: list[object], cores: set[int]) -> float:
    """The best of three."""
    times, allowed = [], os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        for _ in range(3):
            start = time.perf_counter()
            done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
            times.append(time.perf_counter() - start)
            if done.returncode:
                raise Failed("skipped", product.first_error(done.stderr or done.stdout))
    finally:
        os.sched_setaffinity(0, allowed)
    return min(times)


def widened(gpudec: str, binary: Path, one: launch.Launch, scale: int, folder: Path) -> launch.Launch:
    """Repeats each buffer that `run` finds too short."""
    wide = dataclasses.replace(one, grid=(one.grid[0] * scale, *one.grid[1:]), args=list(one.args))
    while True:
        command = map(str, run_command(gpudec, binary, wide, folder))
        fault = subprocess.run(list(command), capture_output=True, text=True, check=False).stderr
        place = re.search(r"byte (\d+) of argument (\d+)", fault)
        if not place or "race" in fault:
            return wide
        index = int(place[2]) - 1
        name, kind, data = wide.args[index]
        if data.size >= scale * one.args[index][2].size:
            return wide
        wide.args[index] = (name, kind, np.tile(data, 2))


def run_command(gpudec: str, binary: Path, one: launch.Launch, folder: Path) -> list[object]:
    command: list[object] = [gpudec, "run", binary, "--function", one.kernel, "-o", folder / "out"]
    for option, sizes in (("--global", one.grid), ("--local", one.group), ("--offset", one.offset)):
        command += [option, "x".join(map(str, sizes))] if sizes else []
    for name, kind, data in one.args:
        np.save(folder / f"{name}.npy", data)
        command.append(f"local:{data.size}" if kind == "local" else folder / f"{name}.npy")
    return command


def main() -> int:
    parser = product.options(__doc__)
    parser.add_argument("--build", default="gfx90a/22")
    parser.add_argument("--scale", type=int, default=256)
    args = parser.parse_args()
    product.require(args.gpudec)
    cores = os.sched_getaffinity(0)
    one_core = {max(cores)}
    ratios, gains, verifying = {}, {}, {}
    for kernel in compilers.kernels():
        source = kernel.read_text()
        binary = compilers.compile_kernel(source, args.build)
        try:
            verifying[kernel.stem] = seconds([args.gpudec, "verify", binary], one_core)
            with tempfile.TemporaryDirectory() as folder:
                wide = widened(args.gpudec, binary, launch.run(source, "timed")[0][0], args.scale, Path(folder))
                command = run_command(args.gpudec, binary, wide, Path(folder))
                ours, spread = seconds(command, one_core), seconds(command, cores)
            peer = launch.run(source, "timed", [wide])[0][0].seconds
        except Failed as error:
            print(f"left out: {kernel.stem}: {error.detail}", flush=True)
            continue
        ratios[kernel.stem], gains[kernel.stem] = peer / ours, ours / spread
        print(
            f"{kernel.stem}: {1000 * ours:.0f} ms, {peer / ours:.1f} times as fast; {ours / spread:.1f}x on all cores"
        )
    slowest, longest = min(ratios, key=ratios.__getitem__), max(verifying, key=verifying.__getitem__)
    median = statistics.median(ratios.values())
    print(
        f"run, {len(ratios)} kernels: median {median:.0f} times as fast as Oclgrind; "
        f"least {ratios[slowest]:.1f} ({slowest})"
    )
    print(
        f"run on {len(cores)} cores: median {statistics.median(gains.values()):.1f}x, best {max(gains.values()):.1f}x"
    )
    print(f"verify: median {statistics.median(verifying.values()):.2f} s; most {verifying[longest]:.2f} s ({longest})")
    return 0


if __name__ == "__main__":
    sys.exit(main())
