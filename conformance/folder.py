"""Decompiles a folder of mixed files, some damaged, and one of a tenth as many. Compares the counts and the memory."""

import shutil
import subprocess
import sys
from pathlib import Path

from . import product

SAMPLES = Path(__file__).parent.parent / "samples"
COMPLETE = ["blur.hsaco", "scale.asm", "shaders/lit.ps_3_0.cso", "shaders/lit.ps_5_0.cso", "shaders/scene.ps_6_0.cso"]
PARTIAL = ["cross_lane.hsaco"]
CUT_OFF = ["blur.hsaco", "shaders/lit.ps_5_0.cso"]
FOREIGN = ["blur.cl", "rebuild"]


def peak_kib(gpudec: str, folder: Path, tens: int) -> int:
    """Of a run on so many tens of files, whose counts must be right."""
    shutil.rmtree(folder, ignore_errors=True)
    whole = [(SAMPLES / name).read_bytes() for name in COMPLETE + PARTIAL + FOREIGN]
    contents = whole + [(SAMPLES / name).read_bytes()[:300] for name in CUT_OFF]
    for number in range(10 * tens):
        path = folder / "in" / str(number % 7) / f"{number}.bin"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents[number % 10])
    timed = ["/usr/bin/time", "-q", "-f", "%M", gpudec, str(folder / "in"), "-o", str(folder / "out")]
    done = subprocess.run(timed, capture_output=True, text=True, check=False)
    *_, counts, peak = done.stderr.splitlines()
    written = sum(path.is_file() for path in (folder / "out").rglob("*"))
    print(f"{counts}; {written} files written, exit {done.returncode}, {int(peak) / 1024:.1f} MiB")
    expected = f"gpudec: {5 * tens} complete, {tens} partial, {2 * tens} failed; {2 * tens} passed over"
    if (counts, written, done.returncode) != (expected, 6 * tens, 1):
        sys.exit(f"expected {expected}; {6 * tens} files written, exit 1")
    shutil.rmtree(folder)
    return int(peak)


def main() -> None:
    parser = product.options(__doc__)
    parser.add_argument("--count", type=int, default=10_000)
    args = parser.parse_args()
    product.require(args.gpudec)
    few, many = (peak_kib(args.gpudec, args.out / "folder", args.count // share) for share in (100, 10))
    if many > 1.2 * few:
        sys.exit("the memory grows with the number of files")


if __name__ == "__main__":
    main()
