"""Microsoft's shader compilers and disassemblers, under wine."""

import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from .product import HOME, Failed, first_error

INSTALLED = HOME / "directx"
ENVIRONMENT = {
    **os.environ,
    "WINEPREFIX": str(INSTALLED / "prefix"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "d3dcompiler_47=n;mscoree,mshtml,winemenubuilder.exe=",
}
FXC_FLAGS = {"Od": 4, "Zpr": 8, "Gec": 0x1000, "Gis": 0x2000}
UNBOUNDED_ARRAYS = 1 << 20
# The service frees nothing, so it is replaced after so many requests.
MOST_REQUESTS = 200


class Service:
    """One for each process that asks."""

    process: subprocess.Popen[bytes] | None = None
    requests = 0

    @classmethod
    def ask(cls, *words: object) -> None:
        if cls.process and cls.requests % MOST_REQUESTS == 0:
            cls.process.communicate()
        if cls.process is None or cls.process.poll() is not None:
            pipe, command = subprocess.PIPE, ["wine", str(INSTALLED / "hlslc.exe")]
            cls.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=ENVIRONMENT)
        assert cls.process.stdin and cls.process.stdout
        cls.requests += 1
        cls.process.stdin.write("\t".join(map(str, words)).encode() + b"\n")
        cls.process.stdin.flush()
        messages = ""
        for line in cls.process.stdout:
            if line.strip() == b"@@0":
                return
            if line.startswith(b"@@"):
                raise Failed("broken", f"{words[0]}: {first_error(messages)}")
            messages += line.decode(errors="replace")
        cls.process.wait()
        raise Failed("broken", f"{words[0]} crashed")


@contextlib.contextmanager
def wine() -> Iterator[None]:
    """Starts wine's own processes first, so that they hold no service's pipes, and ends them."""
    if not (INSTALLED / "hlslc.exe").exists():
        sys.exit("run conformance/setup first")

    def run(*command: str) -> None:
        null = subprocess.DEVNULL
        subprocess.run(command, stdin=null, stdout=null, stderr=null, env=ENVIRONMENT, check=False)

    (INSTALLED / "prefix").mkdir(exist_ok=True)
    run("wineserver", "-p")
    run("wine", "wineboot")
    try:
        yield
    finally:
        run("wineserver", "-k")


def model(profile: str) -> int:
    return int(profile.split("_")[1])


def header(source: str, key: str) -> list[str]:
    """The words after `// KEY:`."""
    return " ".join(re.findall(rf"^// {key}:(.*)", source, re.MULTILINE)).split()


def compile_shader(source: Path, binary: Path, profile: str, entry: str, flags: Sequence[str]) -> None:
    if model(profile) >= 6:
        Service.ask("dxc", source, binary, *flags, "-T", profile, *([] if profile.startswith("lib") else ["-E", entry]))
    else:
        bits = sum(FXC_FLAGS[flag.lstrip("-/")] for flag in flags) + UNBOUNDED_ARRAYS * profile.endswith("5_1")
        Service.ask("fxc", source, binary, profile, entry, f"{bits:x}")


def build(source: Path, binary: Path, profile: str, stripped: bool) -> None:
    """As the source's header says, with or without reflection."""
    text = source.read_text()
    flags = header(text, "flags") + ["-Qstrip_reflect"] * (stripped and model(profile) >= 6)
    compile_shader(source, binary, profile, (header(text, "entry") or ["main"])[0], flags)
    if stripped and model(profile) < 4:  # its constant table is a comment after the version
        code = binary.read_bytes()
        binary.write_bytes(code[:4] + code[8 + 4 * int.from_bytes(code[6:8], "little") :])
    elif stripped and model(profile) < 6:
        Service.ask("fxstrip", binary, binary)


def disassemble(binary: Path, listing: Path, profile: str) -> str:
    Service.ask("dxdis" if model(profile) >= 6 else "fxdis", binary, listing)
    return listing.read_text(errors="replace").rstrip("\0")
