"""Times whole processes on each compiled kernel: gpudec decompiling it, beside llvm-objdump only disassembling it."""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

from . import compilers, product

PEER = ["llvm-objdump-22", "-d"]


def milliseconds(command: list[str], binary: Path, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run([*command, binary], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpudec", default="target/release/gpudec")
    parser.add_argument("--builds", default="gcn3")
    parser.add_argument("--repeats", type=int, default=9, help="runs of each command on each kernel")
    args = parser.parse_args()
    product.require(args.gpudec)

    ours, peers = {}, {}
    for kernel in sorted(Path(__file__).with_name("kernels").rglob("*.cl")):
        for build in compilers.builds(args.builds):
            binary, case = compilers.compile_kernel(kernel.read_text(), build), f"{kernel.stem} [{build}]"
            ours[case] = milliseconds([args.gpudec], binary, args.repeats)
            peers[case] = milliseconds(PEER, binary, args.repeats)
    slowest = max(ours, key=ours.__getitem__)
    median, peer = statistics.median(ours.values()), statistics.median(peers.values())
    print(f"slowest: {slowest}, {ours[slowest]:.1f} ms")
    print(f"median of {len(ours)}: {median:.1f} ms, {median / peer:.2f}x the {peer:.1f} ms of {' '.join(PEER)}")


if __name__ == "__main__":
    main()
