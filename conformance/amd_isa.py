"""Holds the AMD disassembler against LLVM 22, instruction by instruction: same size, same text.

amd_isa --sweep gfx803,gfx1100   every mnemonic that a search through LLVM's decoder finds, in many operand forms
amd_isa --sweep all
amd_isa FILE.hsaco...            the functions of real code objects, gfx8 and later

A sweep keeps only encodings that LLVM decodes and assembles back unchanged. LLVM cannot decode gfx6 or gfx7, so their
sweeps are texts that it assembles for them.
"""

import argparse
import collections
import json
import random
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from . import compilers, product
from .product import HOME, Failed, Result

ALL = "gfx600 gfx700 gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1151 gfx1201"
FORMS = 10  # kept for each mnemonic
OLD_SPELLINGS = [
    (r"^v_cmp(x?)_(\w+_f(32|64))", r"v_cmps\1_\2"),
    (r"^v_(add|sub|subrev)_u32", r"v_\1_i32"),
    (r"^v_(lshl|lshr|ashr)rev_(\w32)", r"v_\1_\2"),
    (r"^v_(rcp|rsq|log)_f(32|64)", r"v_\1_clamp_f\2"),
    (r"^v_(rcp|rsq|min|max|mac)_f32", r"v_\1_legacy_f32"),
]


def llvm_mc(gpu: str, mode: str, lines: list[str]) -> set[tuple[str, bytes]]:
    found = set()
    for start in range(0, len(lines), 2000):  # in pieces, since odd input can abort LLVM
        command = ["llvm-mc-22", "-triple=amdgcn", f"-mcpu={gpu}", "-show-encoding", mode]
        done = subprocess.run(
            command,
            input="\n".join(lines[start : start + 2000]),
            text=True,
            errors="replace",
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            check=False,
        )
        for text, code in re.findall(r"(?m)^\t([^;/\n]*?) *; encoding: \[([0-9a-fx,]*)\]$", done.stdout):
            found.add((" ".join(text.split()), bytes(int(byte, 16) for byte in code.split(","))))
    return found


def decode(gpu: str, codes: Iterable[bytes]) -> set[tuple[str, bytes]]:
    return llvm_mc(gpu, "--disassemble", ["[" + " ".join(map(hex, code)) + "]" for code in codes])


def search(gpu: str) -> set[tuple[str, bytes]]:
    """Random words first, then rounds of bit flips on what decoded, which walk to the neighbouring opcodes."""
    dice = random.Random(gpu)
    kept: dict[str, set[tuple[str, bytes]]] = collections.defaultdict(set)
    tries = [
        top << 18 | dice.getrandbits(78) << 32 & dice.getrandbits(110) & dice.getrandbits(110) for top in range(1 << 14)
    ]
    tries += [top << 16 for top in range(1 << 16)]
    for _ in range(7):
        texts = {text for text, _ in decode(gpu, (word.to_bytes(20, "little") for word in tries))}
        assembled = llvm_mc(gpu, "--assemble", sorted(texts))
        pairs = sorted(assembled & decode(gpu, sorted(code for _, code in assembled)))
        dice.shuffle(pairs)
        for text, code in pairs:
            forms = kept[text.split()[0]]
            if len(forms) >= FORMS:
                forms.remove(dice.choice(sorted(forms)))
            forms.add((text, code))
        tries = []
        for _, forms in sorted(kept.items()):
            for _, code in dice.choices(sorted(forms), k=24):
                word = int.from_bytes(code, "little")
                word = word & ~0x1FF | dice.choice([0xE9, 0xEA, 0xF9, 0xFA, 0xFF]) if dice.random() < 0.1 else word
                for _ in range(dice.randint(1, 3)):
                    word ^= 1 << dice.randrange(8 * len(code))
                tries.append(word | dice.getrandbits(32) << 8 * len(code) & dice.getrandbits(160))
    return set().union(*kept.values())


def early_pairs(gpu: str) -> set[tuple[str, bytes]]:
    """For gfx6 and gfx7: later generations' texts, their older spellings, and what the compiler emits."""
    texts = [text for later in ("gfx803", "gfx1010") for text, _ in sweep(later)]
    for new, old in OLD_SPELLINGS:
        texts += [re.sub(new, old, text) for text in texts if re.search(new, text)]
    for kernel in compilers.kernels():
        listing = compilers.compile_kernel(kernel.read_text(), f"{gpu}/22", "-S").read_text()
        texts += re.findall(r"(?m)^\t([a-z][^;@\n.]*)$", listing)
    # These say more than their bytes: an image's address width, and a clamp that LLVM takes but has no bit for.
    unencoded = re.compile(r"image_|v_div_scale_.* clamp")
    return {pair for pair in llvm_mc(gpu, "--assemble", sorted(set(texts))) if not unencoded.match(pair[0])}


def sweep(gpu: str) -> list[tuple[str, bytes]]:
    cache = HOME / "sweeps" / f"{gpu}.json"
    if not cache.exists():
        pairs = early_pairs(gpu) if re.fullmatch(r"gfx[67]\d\d", gpu) else search(gpu)
        cache.parent.mkdir(parents=True, exist_ok=True)
        cache.write_text(json.dumps(sorted({code.hex(): text for text, code in sorted(pairs)}.items())))
    return [(text, bytes.fromhex(code)) for code, text in json.loads(cache.read_text())]


def objdump(path: Path) -> dict[int, tuple[str, bytes]]:
    symbols = subprocess.check_output(["llvm-readelf-22", "-sW", path], text=True)
    functions = {int(start, 16): int(size) for start, size in re.findall(r"(?m): ([0-9a-f]+) +(\d+) FUNC", symbols)}
    listing = subprocess.check_output(["llvm-objdump-22", "-d", path], text=True)
    expected, end = {}, 0
    for text, address, words in re.findall(r"(?m)^\t(.*?) *// ([0-9A-F]+):((?: [0-9A-F]{8})+)", listing):
        at = int(address, 16)
        end = at + functions[at] if at in functions else end
        if at < end:
            expected[at] = (" ".join(text.split()), b"".join(bytes.fromhex(word)[::-1] for word in words.split()))
    return expected


def check(subject: str | Path, args: argparse.Namespace) -> list[Result]:
    arguments: list[str | Path]
    if isinstance(subject, Path):
        name, expected, arguments = subject.name, objdump(subject), [subject]
    else:
        # Each encoding is followed by s_nop filler, so that one wrong size does not spoil the rest.
        name, pairs, raw = subject, sweep(subject), args.out / f"{subject}.raw"
        raw.parent.mkdir(parents=True, exist_ok=True)
        raw.write_bytes(b"".join(code + b"\0\0\x80\xbf" * (10 - len(code) // 4) for _, code in pairs))
        expected, arguments = {40 * i: pair for i, pair in enumerate(pairs)}, ["--raw", "--target", subject, raw]
    try:
        lines = product.call(args.gpudec, "disasm", "--format", "jsonl", *arguments, partial_ok=True).splitlines()
    except Failed as error:
        return [Result(name, name, error.verdict, error.detail)] * len(expected)
    actual = {record["address"]: record for record in map(json.loads, lines)}
    results = []
    for address, (text, code) in expected.items():
        record = actual.get(address, {"text": ".long"})
        got = " ".join(record["text"].split())
        mismatch = "declined" if got.startswith(".long") else "wrong"
        verdict = "same" if (got, record.get("size")) == (text, len(code)) else mismatch
        results.append(Result(code.hex(), name, verdict, f"{text}  <>  {got}"))
    return results


def main() -> int:
    parser = product.options(__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--sweep", default="")
    parser.add_argument("--show", type=int, default=15, help="differences printed for each GPU or file")
    args = parser.parse_args()
    product.require(args.gpudec)
    results = []
    for subject in [*args.files, *(ALL if args.sweep == "all" else args.sweep).replace(",", " ").split()]:
        found = check(subject, args)
        for result in list({r.detail.split()[0]: r for r in found if r.verdict != "same"}.values())[: args.show]:
            print(result, flush=True)
        results += found
    return product.finish(results, args.need)


if __name__ == "__main__":
    sys.exit(main())
