"""Gives every command seeded truncations and byte changes of the samples.

Each run must end within 10 s and 2 GiB, with exit status 0, 1 or 3, and with a message unless it is 0.
"""

import functools
import random
import shutil
import subprocess
import sys
from pathlib import Path

from . import product

SAMPLES = Path(__file__).parent.parent / "samples"
SOURCES = {".cl", ".hlsl", ".hip", ".ll", ""}
COMMANDS = [
    "decompile",
    "decompile",
    "decompile --literal",
    "disasm --lines",
    "disasm --format jsonl",
    "info",
    "cfg --format svg",
    "view",
    "extract",
]
EDGES = [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\x80", b"\1\0\0\0"]


@functools.cache
def samples() -> list[Path]:
    files = (path for path in SAMPLES.rglob("*") if path.is_file() and path.suffix not in SOURCES)
    return sorted(path for path in files if path.parent.parent.name != "dumps")


def damaged(whole: bytes, rng: random.Random) -> bytes:
    if rng.random() < 0.15:
        return whole[: rng.randrange(len(whole))]
    data = bytearray(whole)
    for _ in range(rng.choice([1, 1, 2, 4, 16])):
        at = rng.randrange(len(data))
        match rng.randrange(3):
            case 0:
                data[at] ^= 1 << rng.randrange(8)
            case 1:
                data[at] = rng.randrange(256)
            case _:
                data[at & ~3 : (at & ~3) + 4] = rng.choice(EDGES)
    return bytes(data)


def check(gpudec: str, out: Path, seed: int) -> product.Result:
    rng = random.Random(seed)
    sample, folder = samples()[seed % len(samples())], out / "damage" / str(seed)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / sample.name
    path.write_bytes(damaged(sample.read_bytes(), rng))
    words = [*rng.choice(COMMANDS).split(), str(path), "-o", f"{folder}/out/"]
    if "intel" in sample.relative_to(SAMPLES).parts and words[0] == "decompile":
        words = ["ocloc", "disasm", "-file", str(path), "-dump", f"{folder}/out"]
    result = product.Result(" ".join(words), words[0], "crashed")
    try:
        capped = ["prlimit", f"--as={2 << 30}", gpudec, *words]
        done = subprocess.run(capped, capture_output=True, timeout=10, check=False)
    except subprocess.TimeoutExpired:
        result.detail = "no answer in 10 s"
        return result
    if done.returncode == 0 or (done.returncode in (1, product.PARTIAL) and done.stderr.startswith(b"gpudec: ")):
        shutil.rmtree(folder)
        result.verdict = "same"
    result.detail = f"exit {done.returncode}: {done.stderr.decode(errors='replace').strip()[-200:]}"
    return result


def main() -> int:
    parser = product.options(__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=10_000)
    args = parser.parse_args()
    product.require(args.gpudec)
    seeds = range(args.first, args.first + args.count)
    return product.finish(product.run_all(functools.partial(check, args.gpudec, args.out), seeds, args.jobs), args.need)


if __name__ == "__main__":
    sys.exit(main())
