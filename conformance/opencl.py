"""Compiles OpenCL kernels for AMD GPUs, decompiles the binaries, runs source and result, and compares all memory.

opencl conformance/kernels              every kernel under a folder, for every build
opencl --random 1..200 --spread         generated kernels, by seed
opencl --suite DIR --runtime oclgrind   ready inputs: NAME[-gfxN].bin and .asm beside their NAME.cl
"""

import argparse
import functools
import re
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

from . import compilers, launch, product, random_kernel, readability
from .product import Failed, Result

UNJUDGEABLE = {  # in OpenCLDecompiler's tests
    "barrier_1": "the source stores an uninitialised value",
    "if_and_if": "the source's group size is not the binary's",
    "if_else_in_if_of_if_else": "the source's kernel name is not the binary's",
}
KNOWN_FAULTS = {
    f"random/{seed}": fault["cause"]
    for fault in tomllib.loads(Path(__file__).with_name("known_faults.toml").read_text())["fault"]
    for seed in fault["seeds"]
}


@dataclass
class Case:
    name: str
    source: str
    build: str
    ready: Path | None = None  # an input that is not compiled here


def reference(source: str, runtime: str) -> tuple[list[launch.Launch], launch.Outputs]:
    try:
        launches, expected = launch.run(source, runtime)
    except Failed as error:
        raise Failed("skipped", f"the source itself: {error.detail}") from None
    if not launch.changes_memory(launches, expected):
        raise Failed("skipped", "the source writes nothing to compare")
    return launches, expected


def two_items(program: str) -> str:
    """For a source that reads out of bounds at its required group size."""
    return "// launch: global=2 local=2 *=0..2\n" + re.sub(r"reqd_work_group_size\s*\(.*?\)", "", program)


def check(args: argparse.Namespace, case: Case) -> Result:
    folder = args.out / "opencl" / case.name.replace("/", "-") / case.build.replace("/", "-")
    try:
        if case.name in UNJUDGEABLE:
            raise Failed("skipped", UNJUDGEABLE[case.name])
        binary, shrink = case.ready or compilers.compile_kernel(case.source, case.build), False
        try:
            launches, expected = reference(case.source, args.runtime)
        except Failed as error:
            shrink = "Invalid read" in error.detail and "// launch:" not in case.source
            if not shrink:
                raise
            launches, expected = reference(two_items(case.source), args.runtime)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "source.cl").write_text(case.source)
        (folder / "input").write_bytes(binary.read_bytes())
        output = product.call(args.gpudec, "decompile", *["--literal"] * args.literal, binary)
        (folder / "decompiled.cl").write_text(output)
        try:
            _, actual = launch.run(two_items(output) if shrink else output, args.runtime, launches)
            launch.compare(launches, expected, actual)
        except Failed:
            if case.name not in KNOWN_FAULTS:
                raise
            product.call(args.gpudec, "verify", binary)
            raise Failed("skipped", KNOWN_FAULTS[case.name]) from None
        return Result(case.name, case.build, "same", figures=readability.measure(case.source, output))
    except Failed as error:
        return Result(case.name, case.build, error.verdict, error.detail)


def compiled_cases(args: argparse.Namespace) -> list[Case]:
    files = [file for path in args.paths for file in (sorted(path.rglob("*.cl")) if path.is_dir() else [path])]
    sources = [(f"{file.parent.name}/{file.stem}", file.read_text()) for file in files]
    if args.random:
        first, last = map(int, args.random.split(".."))
        sources += [(f"random/{seed}", random_kernel.generate(seed)) for seed in range(first, last + 1)]
    builds = compilers.builds(args.builds)
    return [
        Case(name, source, build)
        for turn, (name, source) in enumerate(sources)
        for build in ([builds[turn % len(builds)]] if args.spread else builds)
    ]


def suite_cases(folder: Path) -> list[Case]:
    cases = []
    for ready in sorted(folder.rglob("*")):
        name, _, gpu = ready.stem.partition("-")
        source = ready.with_name(name + ".cl")
        if ready.suffix in (".bin", ".clo", ".asm") and source.exists():
            cases.append(Case(name, source.read_text("utf-8-sig"), (gpu or "plain") + ready.suffix, ready))
    return cases


def main() -> int:
    parser = product.options(__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help=".cl files, or folders of them")
    parser.add_argument(
        "--builds", default="gcn3", help=f"comma-separated: {', '.join(compilers.SETS)}, or GPU/LLVM[/VARIANT...]"
    )
    parser.add_argument("--spread", action="store_true", help="one build a kernel, in turn, instead of each")
    parser.add_argument("--random", metavar="FIRST..LAST")
    parser.add_argument("--suite", type=Path)
    parser.add_argument("--only", default="", help="a pattern that 'CASE BUILD' must match")
    parser.add_argument(
        "--runtime", choices=launch.RUNTIMES, default="pocl", help="races: Oclgrind with its race detector"
    )
    parser.add_argument("--literal", action="store_true", help="decompile with --literal")
    parser.add_argument("--size", type=float, help="also fail above this median size, or on any goto or machine name")
    parser.add_argument("--casts", type=float, default=100, help="with --size: percentage that may add pointer casts")
    args = parser.parse_args()
    product.require(args.gpudec)

    cases = compiled_cases(args) + (suite_cases(args.suite) if args.suite else [])
    cases = [case for case in cases if re.search(args.only, f"{case.name} {case.build}")]
    results = product.run_all(functools.partial(check, args), cases, args.jobs)
    unreadable = args.size is not None and not readability.holds(results, args.size, args.casts)
    return product.finish(results, args.need, readability.summary(results)) or int(unreadable)


if __name__ == "__main__":
    sys.exit(main())
