"""Has `gpudec verify` hold generated programs against their decompiled form.

verify --random 1..5000            OpenCL kernels, each on one of the builds
verify --machine-code 1..20000     machine code that no compiler would write
verify --rebuild ...               against the output as clang compiles it again, which also covers the printer

A kernel with a gap is 'declined', which --need allows. Any difference fails the run.
"""

import argparse
import functools
import re
import shlex
import subprocess
import sys
from pathlib import Path

from . import compilers, product, random_kernel, random_machine_code
from .product import Failed, Result

VERDICTS = {"same": "same", "unknown": "declined", "differs": "wrong"}
PROGRAMS_IN_A_FILE = 25


def call(args: argparse.Namespace, *arguments: object) -> subprocess.CompletedProcess[str]:
    command = [*shlex.split(args.gpudec), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    if done.returncode not in (0, 3, 4):
        raise Failed("crashed", f"exit {done.returncode}: {product.first_error(done.stderr)}")
    return done


def verdicts(args: argparse.Namespace, folder: Path, build: str, *arguments: object) -> list[Result]:
    lines = re.findall(r"(?m)^(\w+) +(\S+): (.*)", call(args, "verify", *arguments, "-o", folder).stdout)
    return [Result(f"{folder.name}/{kernel}", build, VERDICTS[word], detail) for word, kernel, detail in lines]


def against_rebuild(args: argparse.Namespace, folder: Path, build: str, binary: Path, kernel: str) -> list[Result]:
    done = call(args, "decompile", binary, "--function", kernel)
    if done.returncode:
        return [Result(f"{folder.name}/{kernel}", build, "declined", product.first_error(done.stderr))]
    (folder / f"{kernel}.cl").write_text(done.stdout)
    try:
        rebuilt = compilers.rebuild(done.stdout)
    except Failed as error:
        return [Result(f"{folder.name}/{kernel}", build, "broken", error.detail)]
    return verdicts(args, folder, build, binary, rebuilt, "--function", kernel)


def check(args: argparse.Namespace, seeds: range) -> list[Result]:
    folder, turn = args.out / "verify" / str(seeds[0]), seeds[0] // len(seeds)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        if args.random:
            builds = compilers.builds(args.builds)
            build, kernels = builds[turn % len(builds)], ["work"]
            binary = compilers.compile_kernel(random_kernel.generate(seeds[0]), build)
        else:
            target = random_machine_code.TARGETS[turn % len(random_machine_code.TARGETS)]
            build, kernels = f"{target.gpu}/w{target.lanes}", [f"k{seed}" for seed in seeds]
            (folder / "input.s").write_text(random_machine_code.generate(seeds, target, claims_clang=turn % 2 == 1))
            binary = compilers.assemble(folder / "input.s", target.gpu, target.lanes)
        if args.rebuild:
            return [result for kernel in kernels for result in against_rebuild(args, folder, build, binary, kernel)]
        results = verdicts(args, folder, build, binary)
        if len(results) != len(kernels):
            raise Failed("broken", f"{len(results)} verdicts for {len(kernels)} kernels")
        return results
    except Failed as error:
        # A compiler may crash on a random kernel, but the assembler must take all that we generate.
        verdict = error.verdict if args.random else error.verdict.replace("skipped", "broken")
        return [Result(folder.name, "", verdict, error.detail)]


def main() -> int:
    parser = product.options(__doc__)
    kind = parser.add_mutually_exclusive_group(required=True)
    kind.add_argument("--random", metavar="FIRST..LAST")
    kind.add_argument("--machine-code", metavar="FIRST..LAST")
    parser.add_argument("--builds", default="all", help="as for the opencl check")
    parser.add_argument("--rebuild", action="store_true")
    args = parser.parse_args()
    product.require(args.gpudec)
    first, last = map(int, (args.random or args.machine_code).split(".."))
    step = 1 if args.random else PROGRAMS_IN_A_FILE
    batches = [range(start, min(start + step, last + 1)) for start in range(first, last + 1, step)]
    return product.finish(product.run_batches(functools.partial(check, args), batches, args.jobs), args.need)


if __name__ == "__main__":
    sys.exit(main())
