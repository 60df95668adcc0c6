"""Shows that time and memory grow in line with the input: decompiles one function at 1 and at 10 times a size.

Each shape is a piece of source that the kernel repeats. The time and memory of an empty kernel are taken off.
"""

import argparse
import os
import statistics
import subprocess
import time
from pathlib import Path

from . import compilers, product

SHAPES = {
    "straight": "x = rotate(x + y * {n}u, 7u) ^ y; y += x >> 3;",
    "branches": "if (x % 7 == {n} % 7) {{ data[x & 63] = y; y = y * 3 + {n}; }} else x = data[y & 63] + {n};",
    "loops": "for (uint i = x & 7; i; i--) y = y * {n}u + data[(y + i) & 63]; x ^= y;",
}


def kernel(piece: str, count: int) -> str:
    body = "\n".join(piece.format(n=2 * index + 3) for index in range(count))
    start = "uint x = data[get_global_id(0)], y = data[0];"
    return f"__kernel void grow(__global uint *data) {{ {start}\n{body}\ndata[get_global_id(0)] = x + y; }}"


def cost(command: str, binary: Path) -> tuple[float, float]:
    """Milliseconds and peak MiB. The peak is that of the program, not of this process, which it starts as a copy of."""
    start = time.perf_counter()
    timed = ["/usr/bin/time", "-f", "%M", command, str(binary)]
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return 1000 * (time.perf_counter() - start), int(done.stderr.split()[-1]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gpudec", default="target/release/gpudec")
    parser.add_argument("--build", default="gfx1030/15")
    parser.add_argument("--pieces", type=int, default=200, help="how often the smaller kernel repeats its piece")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    product.require(args.gpudec)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    for shape, piece in SHAPES.items():
        binaries = [compilers.compile_kernel(kernel(piece, times * args.pieces), args.build) for times in (0, 1, 10)]
        sizes = [
            product.call(args.gpudec, "disasm", "--format", "jsonl", binary).count("\n") for binary in binaries[1:]
        ]
        print(f"{shape}: {sizes[0]} and {sizes[1]} instructions, {sizes[1] / sizes[0]:.1f}x")
        runs = [[cost(args.gpudec, binary) for binary in binaries] for _ in range(args.repeats)]
        for column, unit in enumerate(("ms", "MiB")):
            empty, small, large = (statistics.median(run[size][column] for run in runs) for size in range(3))
            print(f"  {small - empty:.1f} and {large - empty:.1f} {unit}, {(large - empty) / (small - empty):.1f}x")


if __name__ == "__main__":
    main()
