"""Seeds the targets in fuzz/ from the samples, runs each, and sorts what they find by its kind. Needs cargo-fuzz.

What a run learns stays in fuzz/corpus for the next, and what it finds in fuzz/artifacts.
"""

import functools
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from . import product
from .damage import SAMPLES

FUZZ = SAMPLES.parent / "fuzz"
# The code is safe Rust, so a sanitizer would only slow it. Its assertions and overflow checks are on.
FLAGS = ["--sanitizer", "none", "--debug-assertions", "--codegen-units", "16"]
LIMITS = ["-timeout=10", "-rss_limit_mb=2048"]
AMD_BINARIES = ["*.hsaco", "variants/*", "listings/*.o", "listings/*.hsaco"]
INTEL_BINARIES = ["intel/sum.*.*", "intel/calls.*.*"]
# Each with the samples that it takes as they are.
TARGETS = {
    "amd_containers": [
        "containers/*.[aobh]*",
        "variants/blur.*",
        "listings/debug.*",
        "listings/gfx700.o",
        "fill.hsaco",
    ],
    "amd_listings": ["*.asm", "listings/*.s", "listings/*.txt"],
    "amd_code": [],
    "amd_pipeline": ["*.asm", "containers/*.bin", "blur.hsaco", "calls.hsaco", "features.hsaco", "listings/*.o"],
    "d3d9": ["shaders/*_[123]_?.cso"],
    "dxbc": ["shaders/*_[45]_?.cso"],
    "dxil": ["shaders/*_6_?.cso"],
    "intel_containers": INTEL_BINARIES,
    "intel_code": [],
    "intel_dumps": [],
}


def matching(patterns: list[str]) -> list[Path]:
    return sorted(path for pattern in patterns for path in SAMPLES.glob(pattern))


def bare_code(gpudec: str, patterns: list[str], most: int) -> Iterator[bytes]:
    """Each function in pieces of so many instructions, after a line with its GPU."""
    for path in matching(patterns):
        target = json.loads(product.call(gpudec, "info", "--format", "json", path))["programs"][0]["target"]
        functions: dict[str, list[bytes]] = {}
        for line in product.call(gpudec, "disasm", "--format", "jsonl", "--target", target, path).splitlines():
            instruction = json.loads(line)
            functions.setdefault(instruction["function"], []).append(bytes.fromhex(instruction["bytes"]))
        for code in functions.values():
            yield from (f"{target}\n".encode() + b"".join(code[at : at + most]) for at in range(0, len(code), most))


def dumps() -> Iterator[bytes]:
    for folder in (path for path in matching(["intel/dumps/*"]) if path.is_dir()):
        held = (path for path in sorted(folder.rglob("*")) if path.is_file())
        yield b"tgllp\n" + b"".join(f"\f\f{path.relative_to(folder)}\n".encode() + path.read_bytes() for path in held)


def intel_encodings() -> Iterator[bytes]:
    for line in (SAMPLES.parent / "crates/gpudec-intel/tests/encodings.txt").read_text().splitlines():
        platform, code, _ = line.split(" ", 2)
        yield f"{platform}\n".encode() + bytes.fromhex(code)


def seeds(gpudec: str, target: str) -> Iterator[bytes]:
    match target:
        case "amd_code":
            yield from bare_code(gpudec, AMD_BINARIES, 8)
        case "amd_pipeline":
            yield from bare_code(gpudec, AMD_BINARIES, 300)
        case "intel_code":
            yield from bare_code(gpudec, INTEL_BINARIES, 8)
            yield from intel_encodings()
        case "intel_dumps":
            yield from dumps()
    yield from (path.read_bytes() for path in matching(TARGETS[target]))


def run(gpudec: str, seconds: int, target: str) -> product.Result:
    corpus, artifacts = FUZZ / "corpus" / target, FUZZ / "artifacts" / target
    for folder in (corpus, artifacts):
        folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(gpudec, target)):
        (corpus / f"seed{number}").write_bytes(seed)
    command = [str(next(FUZZ.glob(f"target/*/release/{target}"))), *LIMITS, f"-artifact_prefix={artifacts}/"]
    # In a process of its own, so that the run goes on after a finding.
    going_on = ["-fork=1", "-ignore_crashes=1", "-ignore_timeouts=1", "-ignore_ooms=1", f"-max_total_time={seconds}"]
    log = subprocess.run([*command, *going_on, corpus], capture_output=True, errors="replace", check=False).stderr
    progress = re.findall(r"^#(\d+): cov: (\d+)", log, re.MULTILINE)
    if not progress:
        return product.Result(target, target, "broken", product.first_error(log))
    kinds: dict[str, Path] = {}
    for path in sorted(artifacts.glob("*"), key=lambda path: path.stat().st_size):
        again = subprocess.run([*command, path], capture_output=True, errors="replace", check=False)
        if again.returncode != 0:
            kind = re.search(r"panicked at (\S+)|ERROR: libFuzzer: .*", again.stderr)
            kinds.setdefault(kind[0] if kind else "ended by a signal", path)
    print(f"{target}: {progress[-1][0]} inputs, {progress[-1][1]} edges", flush=True)
    detail = "".join(f"\n    {kind} {path}" for kind, path in kinds.items())
    return product.Result(target, target, "crashed" if kinds else "same", detail)


def main() -> int:
    parser = product.options(__doc__)
    parser.add_argument("targets", nargs="*", default=list(TARGETS), help="by default all")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    args = parser.parse_args()
    product.require(args.gpudec)
    os.environ["RAYON_NUM_THREADS"] = "1"
    subprocess.run(["cargo", "fuzz", "build", *FLAGS], check=True)
    results = product.run_all(functools.partial(run, args.gpudec, args.seconds), args.targets, args.jobs)
    return product.finish(results, args.need)


if __name__ == "__main__":
    sys.exit(main())
