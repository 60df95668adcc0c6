"""Times whole processes on one core, each beside llvm-objdump disassembling the same file.

speed                      decompiles each compiled kernel
speed --disasm FILE...     disassembles large code objects, and writes the text to a file
speed --shaders DIR...     decompiles 1,000 DirectX shaders with one command, beside that command only listing them
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import compilers, product

PEER = ["llvm-objdump-22", "-d"]
SHADERS = 1000


def milliseconds(command: list[str], binary: Path) -> float:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        subprocess.run([*command, binary], stdout=output, stderr=subprocess.DEVNULL, check=True)
        return 1000 * (time.perf_counter() - start)


def compare(command: list[str], binary: Path, repeats: int) -> tuple[float, float]:
    """The medians of ours and of the peer, which take turns so that both meet the same load."""
    times = [(milliseconds(command, binary), milliseconds(PEER, binary)) for _ in range(repeats)]
    return statistics.median(ours for ours, _ in times), statistics.median(peer for _, peer in times)


def shaders(gpudec: str, folders: list[Path], repeats: int) -> None:
    """Takes files at even steps through the folders, so that each format has its share."""
    files = [file for folder in folders for file in sorted(folder.rglob("*")) if file.is_file()]
    chosen = [files[index * len(files) // SHADERS] for index in range(SHADERS)]

    def seconds(command: str) -> float:
        with tempfile.TemporaryFile() as output:
            start = time.perf_counter()
            done = subprocess.run([gpudec, command, *chosen], stdout=output, stderr=subprocess.DEVNULL, check=False)
            elapsed = time.perf_counter() - start
            if done.returncode not in (0, product.PARTIAL):
                sys.exit(f"{command} failed with exit status {done.returncode}")
            return elapsed

    times = [(seconds("decompile"), seconds("disasm")) for _ in range(repeats)]
    ours, listed = (statistics.median(column) for column in zip(*times, strict=True))
    size = sum(file.stat().st_size for file in chosen) / 1e6
    print(f"{SHADERS} shaders, {size:.1f} MB: {ours:.2f} s, {ours / listed:.1f}x the {listed:.2f} s of listing them")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gpudec", default="target/release/gpudec")
    parser.add_argument("--builds", default="gcn3")
    parser.add_argument("--disasm", nargs="+", type=Path, default=[], metavar="FILE")
    parser.add_argument("--shaders", nargs="+", type=Path, default=[], metavar="DIR")
    parser.add_argument("--repeats", type=int, default=9, help="runs of each command on each file")
    args = parser.parse_args()
    product.require(args.gpudec)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    if args.shaders:
        shaders(args.gpudec, args.shaders, args.repeats)
        return
    for binary in args.disasm:
        ours, peer = compare([args.gpudec, "disasm"], binary, args.repeats)
        print(f"{binary.name}: {ours:.1f} ms, {peer / ours:.1f} times the speed of {' '.join(PEER)} ({peer:.0f} ms)")
    if args.disasm:
        return
    times = {
        f"{kernel.stem} [{build}]": compare(
            [args.gpudec], compilers.compile_kernel(kernel.read_text(), build), args.repeats
        )
        for kernel in compilers.kernels()
        for build in compilers.builds(args.builds)
    }
    slowest = max(times, key=times.__getitem__)
    median, peer = (statistics.median(column) for column in zip(*times.values(), strict=True))
    print(f"slowest: {slowest}, {times[slowest][0]:.1f} ms")
    print(f"median of {len(times)}: {median:.1f} ms, {median / peer:.2f}x the {peer:.1f} ms of {' '.join(PEER)}")


if __name__ == "__main__":
    main()
