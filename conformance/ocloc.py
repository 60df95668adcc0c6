"""Intel's offline compiler."""

import hashlib
import os
import re
import subprocess
import tempfile
from pathlib import Path

from . import iga
from .product import HOME, Failed, first_error

# A build is DEVICE/CONTAINER[/VARIANT...]. `bare` is patch tokens without their ELF file, and `fat` an archive.
BUILDS = "bdw/patchtokens skl/bare skl/zebin icllp/patchtokens tgllp/fat acm-g10/patchtokens acm-g10/zebin pvc/zebin"
VARIANTS = {"calls": "-cl-std=CL2.0 -igc_opts 'FunctionControl=4'", "O0": "-cl-opt-disable", "g": "-g"}


def compile_kernel(ocloc: str, source: Path, build: str, options: str = "") -> Path:
    key = repr((ocloc, source.read_text(), build, options))
    path = HOME / "intel" / (hashlib.sha256(key.encode()).hexdigest()[:24] + ".bin")
    if path.exists():
        return path
    device, container, *variants = build.split("/")
    path.parent.mkdir(parents=True, exist_ok=True)
    command = [ocloc, "compile", "-file", os.path.relpath(source), "-output", "k", "-output_no_suffix"]
    command += ["-device", f"skl,{device}" if container == "fat" else device]
    command += ["--format", "zebin" if container == "zebin" else "patchtokens"] + ["-gen_file"] * (container == "bare")
    if all_options := " ".join([options, *(VARIANTS[variant] for variant in variants)]).strip():
        command += ["-options", all_options]
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        done = subprocess.run([*command, "-out_dir", folder], capture_output=True, text=True, check=False)
        if done.returncode:
            raise Failed("skipped", "ocloc refuses the source: " + first_error(done.stdout))
        names = ["k.gen"] if container == "bare" else ["k.bin", "k"]
        return next(file for name in names if (file := Path(folder, name)).exists()).rename(path)


def dump(ocloc: str, binary: Path, folder: Path, device: str, *flags: str) -> None:
    folder.mkdir(parents=True)
    command = [ocloc, "disasm", "-file", str(binary), "-dump", str(folder), "-device", device, *flags]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise Failed("wrong", f"ocloc cannot read {binary.name}: {first_error(done.stdout)}")


class Listing:
    """Its instructions without comments, and with each label as the index of the instruction that it names."""

    def __init__(self, file: Path) -> None:
        lines = map(iga.plain, file.read_text().splitlines())
        self.labels: dict[str, int] = {}
        self.instructions: list[str] = []
        for line in filter(None, lines):
            if line.endswith(":"):
                self.labels[line[:-1]] = len(self.instructions)
            else:
                self.instructions.append(line)
        self.offsets = [0]
        for instruction in self.instructions:
            self.offsets.append(self.offsets[-1] + (8 if "Compacted" in instruction else 16))

    def resolved(self, inserted_at: int | None = None) -> list[str]:
        """`inserted_at` is the index of an instruction that is to be put after the labels there."""

        def index(label: re.Match[str]) -> str:
            own = self.labels[label[0]]
            return f"<{own + (inserted_at is not None and own > inserted_at)}>"

        return [re.sub(r"\bL\d+\b", index, instruction) for instruction in self.instructions]

    def loop_head(self) -> str | None:
        """The first label that a later instruction goes back to."""
        for position, instruction in enumerate(self.instructions):
            for label in re.findall(r"\bL\d+\b", instruction):
                if 0 < self.labels[label] < position and "call" not in instruction:
                    return str(label)
        return None
