"""Times whole processes on one core, each beside llvm-objdump disassembling the same file.

speed                      decompiles each compiled kernel
speed --disasm FILE...     disassembles large code objects, and writes the text to a file
speed --intel DEVICE...    disassembles a million instructions of the kernels, beside iga64 in place of llvm-objdump
speed --shaders DIR...     decompiles 1,000 DirectX shaders with one command, beside that command only listing them
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import compilers, iga, ocloc, product

PEER = ["llvm-objdump-22", "-d"]
SHADERS = 1000
INSTRUCTIONS = 1_000_000


def milliseconds(command: list[str], binary: Path) -> float:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        subprocess.run([*command, binary], stdout=output, stderr=subprocess.DEVNULL, check=True)
        return 1000 * (time.perf_counter() - start)


def compare(command: list[str], binary: Path, repeats: int, peer: list[str] = PEER) -> tuple[float, float]:
    """The medians of ours and of the peer, which take turns so that both meet the same load."""
    times = [(milliseconds(command, binary), milliseconds(peer, binary)) for _ in range(repeats)]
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


def intel(args: argparse.Namespace, device: str) -> None:
    """The kernels follow each other, over and over. Neither program remembers what it has decoded."""
    instructions: list[bytes] = []
    for kernel in compilers.kernels():
        with contextlib.suppress(product.Failed):
            binary = ocloc.compile_kernel(args.ocloc, kernel, f"{device}/zebin")
            lines = product.call(args.gpudec, "disasm", "--format", "jsonl", binary).splitlines()
            instructions += [bytes.fromhex(own["bytes"]) for own in map(json.loads, lines) if own["flow"] != "padding"]
    turns = -(-INSTRUCTIONS // len(instructions))
    platform = product.call(args.gpudec, "explain", "--target", device, "nop").partition(" on ")[2].partition(",")[0]
    with tempfile.NamedTemporaryFile() as code:
        Path(code.name).write_bytes(b"".join(instructions) * turns)
        command, peer_command = (
            [args.gpudec, "disasm", "--raw", "--target", device],
            [args.iga, "-d", f"-p={iga.PLATFORMS[platform]}"],
        )
        ours, peer = compare(command, Path(code.name), args.repeats, peer_command)
    count = len(instructions) * turns
    print(
        f"{device}, {count} instructions: {ours:.0f} ms, {peer / ours:.1f} times the speed of iga64 -d ({peer:.0f} ms)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gpudec", default="target/release/gpudec")
    parser.add_argument("--builds", default="gcn3")
    parser.add_argument("--disasm", nargs="+", type=Path, default=[], metavar="FILE")
    parser.add_argument("--shaders", nargs="+", type=Path, default=[], metavar="DIR")
    parser.add_argument("--intel", nargs="+", default=[], metavar="DEVICE")
    parser.add_argument("--ocloc", default="ocloc")
    parser.add_argument("--iga", default="iga64")
    parser.add_argument("--repeats", type=int, default=9, help="runs of each command on each file")
    args = parser.parse_args()
    product.require(args.gpudec)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    if args.shaders:
        shaders(args.gpudec, args.shaders, args.repeats)
        return
    for device in args.intel:
        intel(args, device)
    for binary in args.disasm:
        ours, peer = compare([args.gpudec, "disasm"], binary, args.repeats)
        print(f"{binary.name}: {ours:.1f} ms, {peer / ours:.1f} times the speed of {' '.join(PEER)} ({peer:.0f} ms)")
    if args.disasm or args.intel:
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
