"""Compiles each of the sample shaders for the profiles in its header."""

from pathlib import Path

from . import directx

if __name__ == "__main__":
    with directx.wine():
        for source in sorted(Path("samples/shaders").resolve().glob("*.hlsl")):
            for profile in directx.header(source.read_text(), "profiles"):
                directx.build(source, source.with_suffix(f".{profile}.cso"), profile, stripped=False)
