"""Intel's assembler, on many instructions at once."""

import dataclasses
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

# By gpudec's names for them.
PLATFORMS = {
    "gen8": "8",
    "gen9": "9",
    "gen11": "11",
    "xe-lp": "12p1",
    "xe-hpg": "12p71",
    "xe-hpc": "12p72",
    "xe2": "2",
    "xe3": "3",
}
BATCH = 200
# Around each batch, so that near branches have something to go to.
PADDING = 8
Given = TypeVar("Given")
Made = TypeVar("Made")


def plain(line: str) -> str:
    """Without its comment, and without the usual regions of `invm` and `rsqtm`, which only newer versions write."""
    text = " ".join(line.partition("//")[0].split())
    return text.replace("<0;1,0>" if "(1|M" in text else "<1;1,0>", "") if "(eo)" in text else text


def split(code: bytes) -> list[bytes]:
    instructions, offset = [], 0
    while offset < len(code):
        size = 8 if code[offset + 3] & 0x20 else 16
        instructions.append(code[offset : offset + size])
        offset += size
    return instructions


def each_that_works(
    items: Sequence[Given], run: Callable[[Sequence[Given]], list[Made | None] | set[int]]
) -> list[Made | None]:
    """`run` returns a result for each, or the indices of some that fail, if it can tell any."""
    results: list[Made | None] = [None] * len(items)
    pending = [list(range(start, min(start + BATCH, len(items)))) for start in range(0, len(items), BATCH)]
    while pending:
        batch = pending.pop()
        outcome = run([items[index] for index in batch]) if batch else []
        if isinstance(outcome, list):
            for index, result in zip(batch, outcome, strict=True):
                results[index] = result
        elif outcome & set(range(len(batch))):
            pending.append([index for position, index in enumerate(batch) if position not in outcome])
        elif len(batch) > 1:
            pending += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
    return results


@dataclasses.dataclass
class Iga:
    command: str
    platform: str

    def run(self, *args: str, given: bytes = b"") -> tuple[int, bytes, str]:
        """Its exit status, its output and its messages."""
        with tempfile.TemporaryDirectory() as folder:
            source, result = Path(folder, "in"), Path(folder, "out")
            source.write_bytes(given)
            command = [self.command, f"-p={PLATFORMS[self.platform]}", "-n", *args, str(source), "-o", str(result)]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
            return done.returncode, result.read_bytes() if result.exists() else b"", done.stderr

    def is_old(self) -> bool:
        """Whether it is from before Xe2."""
        listed = subprocess.run([self.command, "-h=p"], capture_output=True, text=True, check=False)
        return "xe2" not in listed.stdout + listed.stderr

    def opcodes(self) -> list[str]:
        command = [self.command, f"-p={PLATFORMS[self.platform]}", "-Xlist-ops"]
        listed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return [line.split()[0] for line in listed.splitlines()[1:] if line.strip()]

    def assemble(self, lines: Sequence[str]) -> list[bytes | None]:
        def run(batch: Sequence[str]) -> list[bytes | None] | set[int]:
            text = "\n".join(["nop"] * PADDING + list(batch) + ["nop"] * PADDING) + "\n"
            status, code, messages = self.run("-a", given=text.encode())
            made: list[bytes | None] = list(split(code)[PADDING:-PADDING])
            if status == 0 and len(made) == len(batch):
                return made
            return {int(line) - 1 - PADDING for line in re.findall(r"^line (\d+)\.\d+: error", messages, re.MULTILINE)}

        return each_that_works(lines, run)

    def disassemble(self, instructions: Sequence[bytes]) -> list[str | None]:
        def run(batch: Sequence[bytes]) -> list[str | None] | set[int]:
            _, text, messages = self.run("-d", "--output-on-fail", "-Xno-print-bfnexprs", given=b"".join(batch))
            lines = list(filter(None, map(plain, text.decode(errors="replace").splitlines())))
            if len(lines) != len(batch):
                return set()
            refused = {int(offset, 16) for offset in re.findall(r"byte offset (\w+): error", messages)}
            texts: list[str | None] = []
            offset = 0
            for line, instruction in zip(lines, batch, strict=True):
                texts.append(None if offset in refused or "?" in line or "INVALID" in line else line)
                offset += len(instruction)
            return texts

        return each_that_works(instructions, run)
