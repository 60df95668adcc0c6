"""Checks that a binary and its listings are one program: the same instructions, addresses and graph.

listings --builds all        each kernel's object beside what clang -S, llvm-objdump -d and gpudec write for it,
                             and gpudec's listing assembled again by llvm-mc
listings --suite TESTS       each .asm file of a folder beside its .bin
listings --noise gfx1100     random words, listed and assembled again
"""

import argparse
import functools
import json
import random
import re
import subprocess
import sys
from pathlib import Path

from . import compilers, product
from .product import Failed, Result

FIELDS = ("address", "size", "text", "flow", "target", "target_index")
Function = tuple[list[dict[str, object]], object]


def functions(args: argparse.Namespace, *source: object, is_relative: bool = False) -> dict[str, Function]:
    """Each function's instructions and graph. Relative addresses count from the first function."""
    lines = product.call(args.gpudec, "disasm", "--format", "jsonl", *source).splitlines()
    records = [json.loads(line) for line in lines]
    base = records[0]["address"] if is_relative else 0
    graphs = json.loads(product.call(args.gpudec, "cfg", "--format", "json", *source))["functions"]
    found: dict[str, Function] = {
        graph["name"]: ([], [(block["first"], block["count"], block["successors"]) for block in graph["blocks"]])
        for graph in graphs
    }
    for record in records:
        record.update({place: record[place] - base for place in ("address", "target") if place in record})
        found[record["function"]][0].append({field: record.get(field) for field in FIELDS})
    return found


def compare(expected: dict[str, Function], actual: dict[str, Function], dialect: str) -> None:
    if expected.keys() != actual.keys():
        raise Failed("wrong", f"{dialect}: the functions differ in {sorted(expected.keys() ^ actual.keys())[:3]}")
    for name, (instructions, graph) in expected.items():
        for one, other in zip(instructions, actual[name][0], strict=False):
            if one != other:
                raise Failed("wrong", f"{dialect}: in {name}, {one} <> {other}")
        if (instructions, graph) != actual[name]:
            raise Failed("wrong", f"{dialect}: {name} has another length or graph")


def assemble(listing: str, gpu: str, scratch: Path) -> bytes:
    features = ["-mattr=+wavefrontsize64"] if re.search(r"(?m)^// gfx1\S+, wave64$", listing) else []
    command = ["llvm-mc-22", "-triple=amdgcn", f"-mcpu={gpu}", *features, "-filetype=obj", "-o", str(scratch)]
    done = subprocess.run(command, input=listing, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failed("wrong", "llvm-mc refuses the listing: " + " ".join(done.stderr.splitlines()[:2]))
    return subprocess.check_output(["llvm-objcopy-22", "-O", "binary", "--only-section=.text", scratch, "-"])


def check_build(args: argparse.Namespace, case: tuple[Path, str]) -> None:
    kernel, build = case
    gpu, folder = build.split("/")[0], args.out / "listings" / build.replace("/", "-") / kernel.stem
    folder.mkdir(parents=True, exist_ok=True)
    source = kernel.read_text()
    linked, unlinked, text = (compilers.compile_kernel(source, build, *flags) for flags in ([], ["-c"], ["-S"]))
    compare(functions(args, unlinked), functions(args, text), "clang -S")

    expected = functions(args, linked)
    own = product.call(args.gpudec, "disasm", linked)
    (folder / "own.s").write_text(own)
    compare(expected, functions(args, folder / "own.s"), "gpudec")
    records = map(json.loads, product.call(args.gpudec, "disasm", "--format", "jsonl", linked).splitlines())
    if assemble(own, gpu, folder / "own.o") != bytes.fromhex("".join(record["bytes"] for record in records)):
        raise Failed("wrong", "llvm-mc gives other bytes")

    # LLVM cannot disassemble the first two generations.
    if not re.fullmatch(r"gfx[67]\d\d", gpu):
        features = ["--mattr=+wavefrontsize64"] if "w64" in build else []
        (folder / "dump.txt").write_bytes(subprocess.check_output(["llvm-objdump-22", "-d", *features, linked]))
        compare(expected, functions(args, folder / "dump.txt", "--target", gpu), "llvm-objdump")


def check_pair(args: argparse.Namespace, case: tuple[Path, str]) -> None:
    listing = case[0]
    # clrxdisasm does not say where a code object's `.text` is.
    is_relative = ".rocm" in listing.read_text(errors="replace")[:200].split()
    binary, listed = (functions(args, path, is_relative=is_relative) for path in (listing.with_suffix(".bin"), listing))
    compare(binary, listed, "listing")


def check_noise(args: argparse.Namespace, case: tuple[Path, str]) -> None:
    seed, gpu = case
    raw = args.out / "listings" / f"{gpu}.{seed}.raw"
    raw.parent.mkdir(parents=True, exist_ok=True)
    dice = random.Random(f"{gpu} {seed}")
    # Most instructions have more zeros than ones.
    words = (dice.getrandbits(32) & (dice.getrandbits(32) | dice.choice([0, 0xFFFF << 16])) for _ in range(500))
    raw.write_bytes(b"".join(word.to_bytes(4, "little") for word in words))
    listing = product.call(args.gpudec, "disasm", "--raw", "--target", gpu, raw, partial_ok=True)
    if assemble(listing, gpu, raw.with_suffix(".o")) != raw.read_bytes():
        raise Failed("wrong", "llvm-mc gives other bytes")


def check(args: argparse.Namespace, case: tuple[Path, str]) -> Result:
    try:
        (check_pair if args.suite else check_noise if args.noise else check_build)(args, case)
    except Failed as error:
        return Result(case[0].name, case[1], error.verdict, error.detail)
    return Result(case[0].name, case[1], "same")


def main() -> int:
    parser = product.options(__doc__)
    parser.add_argument("--builds", default="all")
    parser.add_argument("--spread", action="store_true", help="one build for each kernel, in turn")
    parser.add_argument("--suite", type=Path)
    parser.add_argument("--noise", metavar="GPUS")
    args = parser.parse_args()
    product.require(args.gpudec)
    builds = compilers.builds(args.builds)
    if args.suite:
        cases = [(listing, "") for listing in sorted(args.suite.rglob("*.asm"))]
    elif args.noise:
        cases = [(Path(str(seed)), gpu) for gpu in args.noise.split(",") for seed in range(40)]
    elif args.spread:
        cases = [(kernel, builds[index % len(builds)]) for index, kernel in enumerate(compilers.kernels())]
    else:
        cases = [(kernel, build) for kernel in compilers.kernels() for build in builds]
    return product.finish(product.run_all(functools.partial(check, args), cases, args.jobs), args.need)


if __name__ == "__main__":
    sys.exit(main())
