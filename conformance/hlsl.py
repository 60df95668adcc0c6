"""Decompiles DirectX shaders, recompiles the results with Microsoft's compilers, and compares each with its original.

hlsl conformance/shaders      sources, each for the profiles in its header, with reflection and stripped
hlsl --suite DIR              ready binaries
hlsl ... --listings           `gpudec disasm` against Microsoft's disassemblers instead, for DXIL too

Both binaries must have one interface, and write the same when gpudec's interpreter runs them on the same inputs. That
needs no GPU, so it reaches every stage and shader model.
"""

import argparse
import dataclasses
import itertools
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from . import directx, product
from .product import Failed, Result

Json = dict[str, Any]
FIRST_LINE = re.compile(r"// gpudec: profile=(\S+) entry=(\S+)(?: flags=(.*))?")
CANNOT_RUN = 2
NUMBERS = re.compile(r"(\w+ )?(bool|u?int|half|float|double|min1\d\w+?|dword)(\d\d_t)?(\d(x\d)?)?(\[|$)")


@dataclasses.dataclass
class Case:
    name: str
    file: Path
    profile: str  # empty for a ready binary
    stripped: bool
    args: argparse.Namespace


def instructions(listing: str, is_dxil: bool) -> list[str]:
    """Without what gpudec leaves out of DXIL's text: attributes, debug information and the numbers of metadata."""
    if not is_dxil:
        return re.findall(r"\S+", re.sub(r"//.*|(?<=[,{])[ \n]+", "", listing))
    lines = [line for line in listing.splitlines() if line.startswith("  ") and "@llvm.dbg." not in line]
    return [re.sub(r" +; .*| #\d+| nonnull|, !dbg !\d+|(?<= !)\d+", "", line) for line in lines]


def compare_listings(expected: list[str], actual: list[str]) -> None:
    if not expected:
        raise Failed("wrong", "Microsoft's listing has no instructions")
    for ours, theirs in itertools.zip_longest(actual, expected, fillvalue="the end"):
        if ours != theirs:
            raise Failed("wrong", f"'{ours}' instead of '{theirs}'")


def interface(info: dict[str, list[Json]], has_names: bool, has_types: bool) -> set[str]:
    def plain(fact: Json) -> Json:
        """The name of a struct is no part of an interface."""
        kept = {key: [plain(member) for member in value] if key == "members" else value for key, value in fact.items()}
        return kept | (
            {}
            if NUMBERS.match(fact["type_name"])
            else {"type_name": fact["type_name"].partition("<")[0] if "register" in fact else ""}
        )

    resources = [
        plain(own) if has_names else [own["register"], own["space"], own["count"]] for own in info["resources"]
    ]
    signatures = [{key: own[key] for key in own if has_types or key != "type_name"} for own in info["signatures"]]
    return {json.dumps(fact).lower() for fact in (*info["attributes"], *signatures, *resources)}


def compare_binaries(case: Case, binary: Path, recompiled: Path, model: int) -> int:
    """Returns how many numbers were compared."""
    infos = [describe(case, file)["shader"] for file in (binary, recompiled)]
    # Direct3D 9 links stages by semantics alone, and without its table the length of an array is not known.
    if (has_names := any(own["name"] for own in infos[0]["resources"])) or model >= 4:
        expected, actual = (interface(info, has_names, model >= 4) for info in infos)
        if expected != actual and model > 1:
            raise Failed("wrong", f"lost {sorted(expected - actual)[:1]}, added {sorted(actual - expected)[:1]}")
    tool = Path(case.args.gpudec).with_name("examples") / "compare_shaders"
    done = subprocess.run([tool, binary, recompiled], capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failed("skipped" if done.returncode == CANNOT_RUN else "wrong", product.first_error(done.stderr))
    return int(done.stdout)


def describe(case: Case, binary: Path) -> Json:
    program: Json = json.loads(product.call(case.args.gpudec, "info", "--format", "json", binary))["programs"][0]
    return program


def check(case: Case) -> Result:
    folder, group = case.args.out / "hlsl" / re.sub(r"[ /]", "-", case.name), "unread"
    folder.mkdir(parents=True, exist_ok=True)
    binary, source, recompiled = (
        folder / "input" if case.profile else case.file,
        folder / "decompiled.hlsl",
        folder / "recompiled",
    )
    try:
        if case.profile:
            directx.build(case.file, binary, case.profile, case.stripped)
        profile = describe(case, binary)["target"]
        model = directx.model(profile)
        group = f"model {model}" if case.args.listings else f"{profile[:2]} of model {model}"
        if case.args.listings:
            texts = (
                directx.disassemble(binary, folder / "input.asm", profile),
                product.call(case.args.gpudec, "disasm", binary),
            )
            compare_listings(*(instructions(text, model >= 6) for text in texts))
            return Result(case.name, group, "same")
        source.write_text(product.call(case.args.gpudec, "decompile", binary))
        if not (first := FIRST_LINE.match(source.read_text())):
            raise Failed("broken", "the first line does not name the profile")
        directx.compile_shader(source, recompiled, first[1], first[2], (first[3] or "").split())
        return Result(case.name, group, "same", figures={"numbers": compare_binaries(case, binary, recompiled, model)})
    except Failed as error:
        return Result(case.name, group, error.verdict, error.detail)


def main() -> int:
    parser = product.options(__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help=".hlsl files, or folders of them")
    parser.add_argument("--suite", type=Path, action="append", default=[], help="a folder of ready binaries")
    parser.add_argument("--listings", action="store_true")
    parser.add_argument("--only", default="", help="a pattern that a case's name must match")
    args = parser.parse_args()
    product.require(args.gpudec)
    sources = [
        file.resolve() for path in args.paths for file in (sorted(path.rglob("*.hlsl")) if path.is_dir() else [path])
    ]
    cases = [
        Case(f"{source.stem} {profile}{' stripped' * stripped}", source, profile, stripped, args)
        for source in sources
        for profile in directx.header(source.read_text(), "profiles")
        for stripped in (False, True)
        if args.listings or not (profile.startswith("lib") or directx.header(source.read_text(), "gap"))
    ]
    ready = [file for suite in args.suite for file in sorted(suite.resolve().rglob("*")) if file.is_file()]
    cases += [Case(f"{file.parent.name}/{file.name}", file, "", False, args) for file in ready]
    with directx.wine():
        results = product.run_all(check, [case for case in cases if re.search(args.only, case.name)], args.jobs)
    numbers = [result.figures["numbers"] for result in results if result.figures]
    extra = f"; {sum(numbers):.0f} numbers compared; {numbers.count(0)} shaders write nothing" if numbers else ""
    return product.finish(sorted(results, key=lambda result: result.group), args.need, extra)


if __name__ == "__main__":
    sys.exit(main())
