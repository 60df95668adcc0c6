"""Holds gpudec's decoder and encoder for Intel's instructions against iga64, on every opcode that iga64 lists.

intel_isa                                    the platforms that Debian 12's iga64 has
intel_isa --iga PATH --platforms xe2,xe3     with a newer one

Each opcode starts from the plain forms that iga64 assembles. Random changes to their bits, kept where iga64 still reads
them, and random compact words give the other operand forms. For each text that iga64 both writes and assembles, gpudec
must encode the same bytes, and decode those to the same text. Of the changed words themselves, gpudec may refuse those
that iga64 would not write, but must not read any in another way. Those that only gpudec reads are counted: their
fields are valid, but the hardware does not allow them together.
"""

import argparse
import dataclasses
import random
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from . import product
from .iga import Iga
from .product import Result

SUFFIXES = {
    "math": "inv log exp sqt rsqt sin cos fdiv pow idiv iqot irem invm rsqtm",
    "sync": "nop allrd allwr flush fence bar host",
    "send": "- dc1 smpl gtwy slm ugm",
    "sendc": "- rc ugm",
    "bfn": "0x96 0xCA",
    "dpas": "8x8 8x1 2x4",
    "dpasw": "8x8",
}
OPERANDS = """
-
null
0x3:ud
r2.0:ud
f0.1:uw
n0.0<0;1,0>:ud
16
r2.0
(8) 16
(8) 16 32
(8) r2.0
(8) r2.0 null
(2) r2.0 16
(2) r2.0 r4.0
(8) r2.0<1>:f r4.0<8;8,1>:f
(8) r2.0<1>:f 1.5:f
(8) r2.0<1>:hf 1.5:hf
(8) r2.0<1>:df 1.5:df
(8) r2.0<1>:q -5:q
(8) r[a0.1,8]<2>:w r[a0.2,-4]<4,1>:w
(8) r2.0<1>:d r4.0<8;8,1>:d r6.0<8;8,1>:d
(8) r2.0<1>:f r4.0<8;8,1>:f r6.0<0;1,0>:f
(8) r2.0<1>:w r4.0<8;8,1>:w -3:w
(8) r2.0<1>:hf r4.0<1;1,0>:f r6.0<1;1,0>:f
(8) r2.0<1>:bf8 r4.0<1;1,0>:hf r6.0<1;1,0>:ub
(8) r2.0<1>:f r4.0<8;8,1>:f 0.25:f
(8) r[a0.0]<1>:d r[a0.2,16]<1;1,0>:d r[a0.4,-8]<0;1,0>:d
(8) (eo)f0.0 r2.mme0:f r4.nomme:f
(8) (eo)f0.0 r2.mme0:df r4.nomme:df r6.nomme:df
(8) r2.mme1:f r4.nomme:f r6.mme2:f r8.mme3:f
(8) r2.0<1>:f r4.0<4;1>:f r6.0<4;1>:f r8.0<1>:f
(8) r2.0<1>:d r4.0<4;1>:d r6.0<0;0>:d r8.0<1>:d
(1) r2.1<1>:df r4.1<0;0>:df r6.0<0;0>:df r8.2<0>:df
(8) r2.0<1>:d 3:w r6.0<4;1>:d -7:w
(8) r2:d r4:d r6:b r8.0:u4
(8) r2:f null:f r6:hf r8.0:hf
(8) r2:ud r4:ud 0xC 0x02100400
(8) r2:ud r4:ud 0xA a0.0
(8) r2:ud r4 r6 0x4C 0x02100400
(8) r2:ud r4 r6 a0.2 a0.0
(8) r2 r4 r6 0x40 0x02100400
(8) r2 r4 r6:1 0x0 0x02100400
(8) r2 r4 r6 a0.2 a0.0
(8) r2 r4 r6:2 a0.2 0x02100400 {ExBSO}
(8) r2 r[s0.8] 0x0 0x02100400
""".strip().splitlines()
# Texts, of either side, that are not compared on some platforms.
LEFT_OUT = {
    # gpudec does not read the moves with which a debugger saves these accumulators.
    r"(?<!\.)mme[1-7]": "gen8 gen9",
    # iga64 drops the length of a second payload that is no general register, depending on the first one's number.
    r" [a-qs-z]\w*:[1-9]\d* (0x|a0)": "xe2 xe3",
    # iga64 keeps an element in a byte.
    r"\.(25[6-9]|2[6-9]\d|[3-5]\d\d):u1": "xe-hpc xe2 xe3",
}
# On Xe, versions from before Xe2 take what newer ones refuse, and do not show the regions of `invm` and `rsqtm`.
LEFT_OUT_IF_OLD = r"\blzd .*\(sat\)|\bsr1\b|\(eo\)"
ROUNDS = 4
COMPACTED = 1 << 29


@dataclasses.dataclass
class Case:
    platform: str
    opcode: str
    args: argparse.Namespace


def ours(case: Case, lines: Sequence[str]) -> list[str]:
    tool = Path(case.args.gpudec).with_name("examples") / "intel_lines"
    given = "".join(line + "\n" for line in lines)
    return subprocess.run(
        [tool, case.platform], input=given, capture_output=True, text=True, check=True
    ).stdout.splitlines()


def changed(instruction: bytes, chance: random.Random) -> bytes:
    """With one or two short runs of bits replaced. The opcode and the size stay."""
    bits = original = int.from_bytes(instruction, "little")
    for _ in range(chance.randint(1, 2)):
        bits ^= chance.randint(1, 15) << chance.randrange(7, 8 * len(instruction))
    bits = bits & ~COMPACTED | original & COMPACTED
    return (bits % (1 << 8 * len(instruction))).to_bytes(len(instruction), "little")


def sweep(case: Case, iga: Iga) -> dict[bytes, str | None]:
    """Words, each with iga64's text."""
    suffixes = SUFFIXES.get(case.opcode, "-").split()
    lines = [f"{case.opcode}.{suffix} {operands}" for suffix in suffixes for operands in OPERANDS]
    plain = [line.replace(".- ", " ").removesuffix(" -") for line in lines]
    pool = list(dict.fromkeys(word for word in iga.assemble(plain) if word))
    chance = random.Random(f"{case.args.seed} {case.platform} {case.opcode}")
    words: dict[bytes, str | None] = {}
    fresh, count = list(pool), case.args.count * len(suffixes) // ROUNDS
    for _ in range(ROUNDS if pool else 0):
        fresh += [changed(chance.choice(pool), chance) for _ in range(count)]
        # With no scoreboard, since most of its codes are reserved.
        compact = [
            chance.getrandbits(64) & ~0x3FF7F | chance.getrandbits(18) & 0x3FF00 * chance.getrandbits(1)
            for _ in range(count // 3)
        ]
        fresh += [(bits | COMPACTED | pool[0][0] & 0x7F).to_bytes(8, "little") for bits in compact]
        words |= dict(zip(fresh, iga.disassemble(fresh), strict=True))
        pool, fresh = pool + [word for word in fresh if words[word] and len(word) == 16], []
    return words


def check(case: Case) -> Result:
    iga = Iga(case.args.iga, case.platform)
    patterns = [pattern for pattern, platforms in LEFT_OUT.items() if case.platform in platforms.split()]
    patterns += [LEFT_OUT_IF_OLD] if case.platform.startswith("xe") and iga.is_old() else []

    def is_compared(*texts: str | None) -> bool:
        return not any(re.search(pattern, text or "") for pattern in patterns for text in texts)

    words = {word: text for word, text in sweep(case, iga).items() if is_compared(text)}
    texts = list(dict.fromkeys(text for text in words.values() if text))
    made = {text: word for text, word in zip(texts, iga.assemble(texts), strict=True) if word}
    again = dict(zip(made.values(), iga.disassemble(list(made.values())), strict=True))
    # iga64 does not encode all that it accepts, so only a text that it reads back is a reference.
    pairs = {text: word for text, word in made.items() if again[word] == text}

    faults = [
        f"{text}: encoded as {answer}, not {word.hex()}"
        for (text, word), answer in zip(pairs.items(), ours(case, list(pairs)), strict=True)
        if answer != word.hex()
    ]
    written = {word: text for text, word in pairs.items()}
    words |= written
    answers = ours(case, [word.hex() for word in words])
    for (word, text), answer in zip(words.items(), answers, strict=True):
        if text and answer != text and is_compared(answer) and (word in written or not answer.startswith("!")):
            faults.append(f"{word.hex()}: decoded as {answer}, not {text}")
    if case.args.pairs:
        with case.args.pairs.open("a") as file:
            full, compact = ([word for word in written if len(word) == size] for size in (16, 8))
            file.writelines(f"{case.platform} {word.hex()} {written[word]}\n" for word in full[-2:] + compact[-1:])
    detail = f"{len(faults)} of {len(pairs) + len(words)}" + "".join(
        f"\n    {fault}" for fault in faults[: case.args.show]
    )
    verdict = "wrong" if faults else "same" if pairs else "broken"
    lenient = sum(not text and not answer.startswith("!") for text, answer in zip(words.values(), answers, strict=True))
    return Result(
        case.opcode, case.platform, verdict, detail, {"texts": len(pairs), "words": len(words), "lenient": lenient}
    )


def main() -> int:
    parser = product.options(__doc__)
    parser.add_argument("--iga", default="iga64")
    parser.add_argument("--platforms", default="gen8,gen9,gen11,xe-lp,xe-hpg,xe-hpc")
    parser.add_argument("--only", help="opcodes, with commas between")
    parser.add_argument("--count", type=int, default=400, help="changed words for each opcode and suffix")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--show", type=int, default=3, help="faults to show for each opcode")
    parser.add_argument("--pairs", type=Path, help="adds three of iga64's encodings of each opcode to this file")
    args = parser.parse_args()
    product.require(args.gpudec)
    cases = [
        Case(platform, opcode, args)
        for platform in args.platforms.split(",")
        for opcode in Iga(args.iga, platform).opcodes()
        if not args.only or opcode in args.only.split(",")
    ]
    results = product.run_all(check, cases, args.jobs)
    texts, words, lenient = (
        int(sum(result.figures[name] for result in results)) for name in ("texts", "words", "lenient")
    )
    totals = f"; {texts} texts encoded and {words} words decoded, of which gpudec alone reads {lenient}"
    return product.finish(results, args.need, totals)


if __name__ == "__main__":
    sys.exit(main())
