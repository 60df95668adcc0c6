"""Holds `gpudec ocloc` against Intel's ocloc, on kernels that ocloc compiles.

intel conformance/kernels --spread                                     with Debian 12's ocloc
intel conformance/kernels --ocloc PATH --builds bmg/zebin,ptl-h/zebin  with a newer one

Our dump must have each of ocloc's files, with the same contents or the same instructions, and must give the binary
back byte for byte. Then an instruction is put at the head of a loop, in our dump and in ocloc's. ocloc must read each
rebuilt binary and show that edit alone, with the symbols and the relocations on their old instructions.
"""

import argparse
import dataclasses
import shutil
import subprocess
import sys
from pathlib import Path

from . import ocloc, product
from .ocloc import Listing
from .product import Failed, Result

HEADERS = "/usr/include/igc/ocl_igc_shared/executable_format"
INSERTED = "(W) mov (1|M0) null<1>:ud 0x1234:ud"
INSERTED_BYTES = 16


@dataclasses.dataclass
class Case:
    source: Path
    build: str
    names_tokens: bool
    args: argparse.Namespace

    def dump(self, binary: Path, folder: Path) -> Path:
        """ocloc's dump. It cannot open an archive, so it gets the last member."""
        if self.is_fat():
            member = subprocess.run(["ar", "t", binary], capture_output=True, text=True, check=True).stdout.split()[-1]
            contents = subprocess.run(["ar", "p", binary, member], capture_output=True, check=True).stdout
            (binary := folder.with_suffix(".member")).write_bytes(contents)
        ocloc.dump(self.args.ocloc, binary, folder, self.build.split("/")[0], *self.flags())
        return folder

    def flags(self) -> list[str]:
        return ["-patch", HEADERS] if self.names_tokens and "zebin" not in self.build else []

    def is_fat(self) -> bool:
        return "/fat" in self.build

    def for_member(self) -> "Case":
        return dataclasses.replace(self, build=self.build.replace("/fat", "/patchtokens"))

    def assemble(self, dump: Path) -> Path:
        product.call(self.args.gpudec, "ocloc", "asm", "-dump", dump, "-out", binary := dump.with_suffix(".bin"))
        return binary


def compare_dumps(ours: Path, theirs: Path) -> None:
    for file in theirs.iterdir():
        own = ours / file.name
        if not own.exists():
            raise Failed("wrong", f"the dump lacks {file.name}")
        if file.suffix == ".asm":
            pairs = zip(Listing(own).resolved(), Listing(file).resolved(), strict=True)
            if differing := next((pair for pair in pairs if pair[0] != pair[1]), None):
                raise Failed("wrong", f"{file.name} has '{differing[0]}' instead of '{differing[1]}'")
        elif own.read_bytes().rstrip(b"\0") != file.read_bytes().rstrip(b"\0"):
            raise Failed("wrong", f"the dump differs in {file.name}")


def moved_table(file: Path, section: str, edit: int) -> str:
    """What a table of symbols or relocations must be after an insertion at an offset of a section."""
    rows = [line.split(", ") for line in file.read_text().splitlines()]
    for row in rows[1:]:
        if file.name == ".symtab" and row[2] == section and int(row[3]) > edit:
            row[3] = str(int(row[3]) + INSERTED_BYTES)
        elif file.name in (f".rel{section}", f".rela{section}") and int(row[0]) >= edit:
            row[0] = str(int(row[0]) + INSERTED_BYTES)
    return "".join(", ".join(row) + "\n" for row in rows)


def check_edit(case: Case, dump: Path, edited: Path, before: Path) -> bool:
    """`edited` is the folder in `dump` with the listings. Returns whether the kernel has a loop."""
    loops = [(file, head) for file in sorted(before.glob("*.asm")) if (head := Listing(file).loop_head())]
    if not loops:
        return False
    (file, head), old = loops[0], Listing(loops[0][0])
    (edited / file.name).write_text((edited / file.name).read_text().replace(f"{head}:\n", f"{head}:\n{INSERTED}\n"))
    binary = case.assemble(dump)
    after, index = case.dump(binary, dump.with_name(dump.name + "-rebuilt")), old.labels[head]
    expected = old.resolved(index)
    expected.insert(index, INSERTED)
    if Listing(after / file.name).resolved() != expected:
        raise Failed("wrong", f"after an edit in {dump.name}, ocloc shows other code")
    for table in [*before.glob(".symtab"), *before.glob(".rel*.text*")]:
        if (after / table.name).read_text() != moved_table(table, file.stem, old.offsets[index]):
            raise Failed("wrong", f"after an edit in {dump.name}, {table.name} is off")
    return True


def check(case: Case) -> Result:
    folder = case.args.out / "intel" / case.source.stem / case.build.replace("/", "-")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        binary = ocloc.compile_kernel(case.args.ocloc, case.source, case.build, case.args.options)
        before, ours = case.dump(binary, folder / "before"), folder / "ours"
        if not list(before.glob("*.asm")):
            raise Failed("skipped", "ocloc writes no listing")
        product.call(case.args.gpudec, "ocloc", "disasm", "-file", binary, "-dump", ours, *case.flags())
        member = min(ours.glob("64.*"), key=lambda own: own.name.startswith("64.9.")) if case.is_fat() else ours
        compare_dumps(member, before)
        if case.assemble(ours).read_bytes() != binary.read_bytes():
            raise Failed("wrong", "our dump does not give the binary back")
        theirs = Path(shutil.copytree(before, folder / "theirs"))
        edits = check_edit(case, ours, member, before) + check_edit(case.for_member(), theirs, theirs, before)
        return Result(case.source.stem, case.build, "same", figures={"edits": edits})
    except Failed as error:
        return Result(case.source.stem, case.build, error.verdict, error.detail)


def main() -> int:
    parser = product.options(__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help=".cl files, or folders of them")
    parser.add_argument("--ocloc", default="ocloc")
    parser.add_argument("--builds", default=ocloc.BUILDS.replace(" ", ","))
    parser.add_argument("--options", default="", help="for the compiler")
    parser.add_argument("--spread", action="store_true", help="one build a kernel, in turn, instead of each")
    args = parser.parse_args()
    product.require(args.gpudec)
    builds = args.builds.split(",")
    files = [file for path in args.paths for file in (sorted(path.rglob("*.cl")) if path.is_dir() else [path])]
    cases = [
        Case(file, build, turn % 3 == 0, args)
        for turn, file in enumerate(files)
        for build in ([builds[turn % len(builds)]] if args.spread else builds)
    ]
    results = product.run_all(check, cases, args.jobs)
    edits = int(sum(result.figures.get("edits", 0) for result in results))
    return product.finish(results, args.need, f"; {edits} edits in loops") or int(edits == 0)


if __name__ == "__main__":
    sys.exit(main())
