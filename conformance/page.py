"""Uses the page of `gpudec view` in headless Chromium, with a mouse and a keyboard. Screenshots stay under --out."""

import dataclasses
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Browser, Error, Locator, Page, expect, sync_playwright

from . import product

SAMPLES = Path(__file__).parent.parent / "samples"
HOSTILE = "</script><b>"


@dataclasses.dataclass
class Viewer:
    gpudec: str
    folder: Path
    browser: Browser
    faults: list[str] = dataclasses.field(default_factory=list)

    def open(self, binary: Path, *options: str) -> Page:
        path = self.folder / f"{binary.name}.html"
        product.call(self.gpudec, "view", binary, "-o", path, *options, partial_ok=True)
        page = self.browser.new_page(viewport={"width": 1440, "height": 600}, offline=True)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda message: self.faults.append(message.text))
        page.on("request", lambda request: self.faults.extend({request.url} - {path.as_uri()}))
        page.goto(path.as_uri())
        return page

    def input(self, name: str, contents: bytes) -> Path:
        (self.folder / name).write_bytes(contents)
        return self.folder / name


def rows(page: Page, pane: str, text: str | None = None, only: str = "") -> Locator:
    return page.locator(f"#{pane} .row{only}", has_text=text)


def cursor(page: Page, pane: str) -> Locator:
    return rows(page, pane, only="[aria-selected=true]")


def links_light_up_in_every_direction(viewer: Viewer) -> None:
    page = viewer.open(SAMPLES / "gravity.hsaco")
    rows(page, "source", "pull[gid] =").click()
    expect(rows(page, "code", "global_store_b128", ".linked")).to_have_count(1)
    expect(rows(page, "graph", only=".linked")).not_to_have_count(0)
    rows(page, "source", "sum = fma(").click()
    expect(rows(page, "code", "v_fmac_f32_e32 v6, v11", ".linked")).to_have_count(1)
    expect(rows(page, "code", "v_cmp_eq_f32", ".linked")).to_have_count(0)
    rows(page, "code", "v_exp_f32", ".linked").hover()
    expect(rows(page, "source", only=".linked")).to_contain_text(["exp(-dot(delta, delta))"])
    expect(page.locator("#explanation")).to_contain_text("v_exp_f32")
    page.screenshot(path=viewer.folder / "light.png")
    cursor(page, "graph").hover()
    expect(rows(page, "source", "delta = ", ".linked")).to_have_count(1)
    expect(rows(page, "source", "pull[gid] =", ".linked")).to_have_count(0)


def search_finds_a_function(viewer: Viewer) -> None:
    page = viewer.open(SAMPLES / "control.hsaco")
    expect(rows(page, "functions")).to_have_count(9)
    page.keyboard.type("/DISPA")
    expect(rows(page, "functions")).to_have_text(["dispatch", "__clang_ocl_kern_imp_dispatch"])
    page.keyboard.press("Enter")
    expect(cursor(page, "code")).to_contain_text("dispatch")
    expect(cursor(page, "source")).to_contain_text("dispatch")
    expect(page.locator("#figures")).to_contain_text("vector registers")


def branches_are_followed_and_retraced(viewer: Viewer) -> None:
    page = viewer.open(SAMPLES / "blur.hsaco")
    branch = rows(page, "code", "→").first
    source, target = branch.locator(".margin").inner_text(), branch.locator("a").inner_text().split()[1]
    branch.locator("a").click()
    for key, address in (("Shift", target), ("Backspace", source), ("Enter", target)):
        page.keyboard.press(key)
        expect(cursor(page, "code").locator(".margin")).to_have_text(address)


def names_stay_text(viewer: Viewer) -> None:
    listing = (
        f'.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"\n.text\n.type "{HOSTILE}",@function\n"{HOSTILE}":\ns_endpgm\n'
    )
    kernel = (SAMPLES / "control.hsaco").read_bytes().replace(b"first_match", HOSTILE[:11].encode())
    for binary, name in (
        (viewer.input("listing.s", listing.encode()), HOSTILE),
        (viewer.input("<b>.hsaco", kernel), HOSTILE[:11]),
    ):
        page = viewer.open(binary)
        expect(rows(page, "functions").first).to_have_text(name)
        expect(rows(page, "code").first).to_have_text(name)
        expect(page.locator("h1")).to_have_text(binary.name)
        expect(page.locator("b:not(#graph .row > b)")).to_have_count(0)
        expect(page.locator("script")).to_have_count(2)


def gaps_are_marked(viewer: Viewer) -> None:
    page = viewer.open(SAMPLES / "cross_lane.hsaco")
    page.keyboard.press("g")
    for pane in ("code", "source", "messages"):
        expect(rows(page, pane, only=".gap")).to_contain_text(["v_cubeid_f32"])
    expect(cursor(page, "code")).to_contain_text("v_cubeid_f32")


def themes_differ(viewer: Viewer) -> None:
    page = viewer.open(SAMPLES / "idioms.hsaco")
    expect(page.locator("#code .list")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.keyboard.press("t")
    expect(page.locator("#code .list")).to_have_css("background-color", "rgb(20, 23, 28)")
    page.screenshot(path=viewer.folder / "dark.png")


def original_lines_are_shown(viewer: Viewer) -> None:
    expect(
        rows(viewer.open(SAMPLES / "listings/debug.hsaco", "--source"), "code", only=".origin").first
    ).to_contain_text("steps.cl:")


def shaders_are_linked(viewer: Viewer) -> None:
    for profile, instruction in (("ps_3_0", "dp3"), ("ps_5_0", "dp3"), ("ps_6_0", "dx.op.dot3")):
        page = viewer.open(SAMPLES / f"shaders/lit.{profile}.cso")
        rows(page, "source", "direction = ").click()
        rows(page, "code", instruction, ".linked").first.hover()
        expect(page.locator("#explanation")).to_contain_text("dot product", ignore_case=True)
        page.screenshot(path=viewer.folder / f"{profile}.png")


def intel_has_no_source(viewer: Viewer) -> None:
    page = viewer.open(SAMPLES / "intel/sum.acm-g10.zebin")
    expect(page.locator("#source")).to_be_hidden()
    page.keyboard.press("ArrowDown")
    expect(page.locator("#explanation")).not_to_be_empty()
    expect(rows(page, "graph", only=".linked")).to_have_count(1)
    page.screenshot(path=viewer.folder / "intel.png")


def long_code_has_few_elements(viewer: Viewer) -> None:
    skip_one = bytes.fromhex("010085bf") + bytes.fromhex("000080bf") * 9
    code = viewer.input("long.bin", skip_one * 10_000 + bytes.fromhex("000081bf"))
    page = viewer.open(code, "--raw", "--target", "gfx900")
    page.keyboard.press("End")
    expect(cursor(page, "code")).to_contain_text("s_endpgm")
    expect(rows(page, "graph", only=".linked")).to_have_count(1)
    assert page.locator("*").count() < 1000


CHECKS: list[Callable[[Viewer], None]] = [
    links_light_up_in_every_direction,
    search_finds_a_function,
    branches_are_followed_and_retraced,
    names_stay_text,
    gaps_are_marked,
    themes_differ,
    original_lines_are_shown,
    shaders_are_linked,
    intel_has_no_source,
    long_code_has_few_elements,
]


def main() -> int:
    args = product.options(__doc__).parse_args()
    product.require(args.gpudec)
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium")) or sys.exit("no chromium: run conformance/setup")
    folder = (args.out / "page").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    results = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for check in CHECKS:
            viewer = Viewer(args.gpudec, folder, browser)
            try:
                check(viewer)
            except (AssertionError, Error, product.Failed) as error:
                viewer.faults.append(str(error)[:500] or "an assertion failed")
            results.append(
                product.Result(check.__name__, "page", "wrong" if viewer.faults else "same", "; ".join(viewer.faults))
            )
            print(results[-1], flush=True)
            for context in browser.contexts:
                context.close()
    return product.finish(results, args.need)


if __name__ == "__main__":
    sys.exit(main())
