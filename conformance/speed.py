"""Times whole processes on one core, each beside llvm-objdump disassembling the same file.

speed                      decompiles each compiled kernel
speed --disasm FILE...     disassembles large code objects, and writes the text to a file
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from . import compilers, product

PEER = ["llvm-objdump-22", "-d"]


def milliseconds(command: list[str], binary: Path) -> float:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        subprocess.run([*command, binary], stdout=output, stderr=subprocess.DEVNULL, check=True)
        return 1000 * (time.perf_counter() - start)


def compare(command: list[str], binary: Path, repeats: int) -> tuple[float, float]:
    """The medians of ours and of the peer, which take turns so that both meet the same load."""
    times = [(milliseconds(command, binary), milliseconds(PEER, binary)) for _ in range(repeats)]
    return statistics.median(ours for ours, _ in times), statistics.median(peer for _, peer in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gpudec", default="target/release/gpudec")
    parser.add_argument("--builds", default="gcn3")
    parser.add_argument("--disasm", nargs="+", type=Path, default=[], metavar="FILE")
    parser.add_argument("--repeats", type=int, default=9, help="runs of each command on each file")
    args = parser.parse_args()
    product.require(args.gpudec)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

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
