"""Runs decompiled kernels of real programs on PoCL, and holds them to answers that are known from elsewhere.

hashcat's MD5 kernels must find a password from its hash. rocRAND's Philox generator must give the test vectors that
its authors published with Random123. Both programs come from Debian's packages.
"""

import argparse
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from . import compilers, launch, product
from .launch import Array, Launch
from .product import Failed, Result

HASHCAT = Path("/usr/share/hashcat/OpenCL")
# What hashcat defines for raw MD5 in a mask attack, on a GPU of no known make.
HASHCAT_SETTINGS = (
    f"INCLUDE_PATH={HASHCAT} XM2S(x)=#x M2S(x)=XM2S(x) KERNEL_STATIC VENDOR_ID=2147483648 DEVICE_TYPE=4"
    " LOCAL_MEM_TYPE=1 VECT_SIZE=1 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 KERN_TYPE=0"
    " ATTACK_EXEC=11 ATTACK_KERN=3 ATTACK_MODE=3"
)
MD5_START = np.array([0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476], "u4")
# Each work-item has one ending, and tries every beginning with it.
BEGINNINGS = [b"pass", b"drag", b"hash", b"open"]
ENDINGS = [b"%03d" % number for number in range(41)] + [b"cat"] + [b"%03d" % number for number in range(41, 63)]

ROCRAND = Path("/usr/lib/x86_64-linux-gnu/librocrand.so.1")
PHILOX_KERNEL = (
    "_ZN12rocrand_host6detailL15generate_kernelIj20uniform_distributionIjEEEvNS0_27philox4x32_10_device_engineEPT_mT0_"
)
# The counter, the key, and the four numbers that Philox4x32-10 makes of them.
PHILOX_VECTORS = [
    "00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
    "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
    "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
]


def md5_search(kernel: str, is_optimized: bool, password: bytes) -> Launch:
    candidates = np.zeros((len(ENDINGS), 65), "u4")
    for row, ending in zip(candidates, ENDINGS, strict=True):
        row[1] = int.from_bytes(ending + b"\x80" * is_optimized, "little")
        row[14], row[64] = 8 * len(password) * is_optimized, len(password)
    digest = np.frombuffer(hashlib.md5(password).digest(), "u4") - MD5_START * np.uint32(is_optimized)
    settings = np.zeros(16, "u4")
    settings[[6, 7, 14]] = len(BEGINNINGS), 1, len(ENDINGS)
    given = {0: candidates.ravel(), 3: np.frombuffer(b"".join(BEGINNINGS), "u4"), 15: digest, 24: settings}
    args = [(str(index), "buffer", given.get(index, np.zeros(256, "u4"))) for index in range(25)]
    return Launch(kernel, (len(ENDINGS),), (16,), None, args)


def hashcat(command: str, build: str, module: str, kernel: str) -> None:
    flags = [f"-I{HASHCAT}", *(f"-D{setting}" for setting in HASHCAT_SETTINGS.split())]
    binary = compilers.compile_kernel((HASHCAT / f"m00000_a3-{module}.cl").read_text(), build, *flags)
    source = product.call(command, "decompile", "--function", kernel, binary)
    searches = [md5_search(kernel, module == "optimized", password) for password in (b"hashcat", b"hashdog")]
    found: list[bytes] = []
    for buffers in launch.run(source, "pocl", searches)[1]:
        plains, count = buffers[14].reshape(-1, 8), buffers[19][0]
        found += [BEGINNINGS[plain[2]] + ENDINGS[plain[0]] for plain in plains[:count]]
    if found != [b"hashcat"]:
        raise Failed("wrong", f"finds {found}")


def philox(command: str, target: str) -> None:
    source = product.call(command, "decompile", "--target", target, "--function", PHILOX_KERNEL, ROCRAND)
    for vector in PHILOX_VECTORS:
        words = np.array([int(word, 16) for word in vector.split()], "u4")
        # The engine is its counter, its last result, its key, and how much of that result it has given out.
        engine: Array = np.concatenate([words[:4], np.zeros(4, "u4"), words[4:6], np.zeros(2, "u4")])
        values = [np.array([256], "u8"), np.zeros(1, "u1")]
        args = [("engine", "value", engine), ("numbers", "buffer", np.zeros(256, "u4"))]
        generate = Launch(PHILOX_KERNEL, (64,), (64,), None, args + [("", "value", value) for value in values])
        numbers = launch.run(source, "pocl", [generate])[1][0][0]
        if (numbers[:4] != words[6:]).any():
            raise Failed("wrong", f"gives {' '.join(f'{number:08x}' for number in numbers[:4])} for {vector}")


Case = tuple[str, Callable[..., None], tuple[str, ...]]
CASES: list[Case] = [
    ("hashcat", hashcat, ("gfx803/22", "optimized", "m00000_s04")),
    # This one calls functions that are decompiled on their own.
    ("hashcat", hashcat, ("gfx1100/22", "pure", "m00000_sxx")),
    *(("rocRAND", philox, (target,)) for target in ("gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx1030")),
]


def check(args: argparse.Namespace, case: Case) -> Result:
    program, run, details = case
    try:
        run(args.gpudec, *details)
        return Result(" ".join(details), program, "same")
    except Failed as error:
        # Every source here must compile.
        return Result(" ".join(details), program, error.verdict.replace("skipped", "broken"), error.detail)


def main() -> int:
    args = product.options(__doc__).parse_args()
    product.require(args.gpudec)
    return product.finish(product.run_all(functools.partial(check, args), CASES, args.jobs), args.need)


if __name__ == "__main__":
    sys.exit(main())
