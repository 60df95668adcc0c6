"""Calling the product, running cases side by side, and counting verdicts."""

import argparse
import collections
import concurrent.futures
import dataclasses
import functools
import itertools
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

HOME = Path(os.environ.get("GPUDEC_CONFORMANCE_HOME", Path.home() / ".cache/gpudec-conformance"))
PARTIAL = 3  # the product's exit status for "written, with marked gaps"
Case = TypeVar("Case")


@dataclasses.dataclass
class Result:
    case: str
    group: str
    verdict: str  # same, wrong, broken, declined, crashed or skipped
    detail: str = ""
    figures: dict[str, float] = dataclasses.field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.verdict:8} {self.case} [{self.group}] {self.detail}"


class Failed(Exception):
    """Ends a case early with a verdict."""

    def __init__(self, verdict: str, detail: str) -> None:
        super().__init__(verdict, detail)
        self.verdict, self.detail = verdict, detail


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--gpudec", default=os.environ.get("GPUDEC", "target/release/gpudec"), help="the product's command"
    )
    parser.add_argument("--need", type=float, default=100, help="exit 1 under this percentage of 'same' (default 100)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--out", type=Path, default=HOME / "out", help="where each case's files are kept for a look")
    return parser


def require(command: str) -> None:
    if not shutil.which(shlex.split(command)[0]):
        sys.exit(f"no product at {command}: build it with cargo build --release")


def first_error(text: str) -> str:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    return next((line for line in lines if "error" in line.lower()), lines[0] if lines else "")[:200]


def call(command: str, *args: object, partial_ok: bool = False) -> str:
    """The product's standard output. Anything but a complete result ends the case."""
    try:
        done = subprocess.run([*shlex.split(command), *map(str, args)], capture_output=True, timeout=120, check=False)
    except subprocess.TimeoutExpired:
        raise Failed("crashed", "no answer in 120 s") from None
    if done.returncode == 0 or (partial_ok and done.returncode == PARTIAL):
        return done.stdout.decode(errors="replace")
    verdict = "declined" if done.returncode in (1, 2, PARTIAL) else "crashed"
    raise Failed(verdict, f"exit {done.returncode}: {first_error(done.stderr.decode(errors='replace'))}")


def run_batches(check: Callable[[Case], list[Result]], cases: Sequence[Case], jobs: int) -> list[Result]:
    results = []
    with concurrent.futures.ProcessPoolExecutor(jobs) as pool:
        for result in itertools.chain.from_iterable(pool.map(check, cases)):
            if result.verdict != "same":
                print(result, flush=True)
            results.append(result)
    return results


def _alone(check: Callable[[Case], Result], case: Case) -> list[Result]:
    return [check(case)]


def run_all(check: Callable[[Case], Result], cases: Sequence[Case], jobs: int) -> list[Result]:
    return run_batches(functools.partial(_alone, check), cases, jobs)


def tally(results: Sequence[Result]) -> str:
    counts = collections.Counter(result.verdict for result in results)
    judged = len(results) - counts["skipped"]
    rest = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()) if verdict != "same")
    return f"{counts['same']}/{judged} same" + (f" ({rest})" if rest else "")


def finish(results: Sequence[Result], need: float, extra: str = "") -> int:
    """Prints the totals. A silently wrong result or a crash fails whatever the share."""
    groups = collections.defaultdict(list)
    for result in results:
        groups[result.group].append(result)
    if len(groups) > 1:
        for name, members in groups.items():
            print(f"  {name}: {tally(members)}")
    print(tally(results) + extra)
    verdicts = [result.verdict for result in results if result.verdict != "skipped"]
    enough = bool(verdicts) and 100 * verdicts.count("same") >= need * len(verdicts)
    return 0 if enough and not {"wrong", "crashed"} & set(verdicts) else 1
