"""Compiles each of the sample shaders for the profiles in its header, and the samples for Intel's GPUs."""

import os
import shutil
from pathlib import Path

from . import directx, ocloc

INTEL = Path("samples/intel")
# By their sources. ocloc's own dump of the first two is kept too.
INTEL_BUILDS = {
    "sum": "skl/patchtokens acm-g10/zebin skl/bare tgllp/fat",
    "calls": "tgllp/patchtokens/calls acm-g10/zebin/calls",
}
# Debian 12's ocloc has no Xe2.
NEWER_BUILDS = {"sum": "bmg/zebin"}


def compile_intel(command: str, all_builds: dict[str, str]) -> None:
    for name, builds in all_builds.items():
        for build in builds.split():
            binary = INTEL / ".".join([name, *build.split("/")[:2]])
            shutil.copyfile(ocloc.compile_kernel(command, INTEL / f"{name}.cl", build), binary)
            if build in INTEL_BUILDS["sum"].split()[:2]:
                shutil.rmtree(folder := INTEL / "dumps" / f"ocloc-{binary.suffix[1:]}", ignore_errors=True)
                ocloc.dump(command, binary, folder, build.split("/")[0])


if __name__ == "__main__":
    compile_intel("ocloc", INTEL_BUILDS)
    if newer := os.environ.get("NEWER_OCLOC"):
        compile_intel(newer, NEWER_BUILDS)
    with directx.wine():
        for source in sorted(Path("samples/shaders").resolve().glob("*.hlsl")):
            for profile in directx.header(source.read_text(), "profiles"):
                directx.build(source, source.with_suffix(f".{profile}.cso"), profile, stripped=False)
