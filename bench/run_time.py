"""Times `poolcheck run` on the built-in ops, phase by phase, beside another build of poolcheck.

Each run that says "empty cache" gets a new one. Exits 1 if a run fails or misses its target.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from runs import ROOT, Json, describe_device, markdown_table

MOST_OF_BASELINE_PER_CASE = 0.5


@dataclass(frozen=True)
class Scenario:
    title: str
    arguments: tuple[str, ...] = ()
    empty_cache: bool = True
    most_seconds: float | None = None


ONE_OP = Scenario("One op, empty cache", ("--op", "MaxPool2dFwdOp"), most_seconds=5)
ALL_OPS = Scenario("Default run, empty cache", most_seconds=60)
# An older build has no --phase-times, so these two split its time.
PARTS = (
    Scenario("Values only, warm cache", ("--measure", "none"), empty_cache=False),
    Scenario("Declared cases only, warm cache", ("--cases", "declared"), empty_cache=False),
)


@dataclass
class Timed:
    seconds: float
    report: Json

    @property
    def per_case(self) -> float:
        return self.seconds / len(self.report["cases"])

    def cells(self) -> list[str]:
        verdict = "passed" if self.report["passed"] else "FAILED"
        cases = len(self.report["cases"])
        return [f"{self.seconds:.1f}", str(cases), f"{1e3 * self.per_case:.1f}", verdict]

    def phases(self) -> Counter[str]:
        total: Counter[str] = Counter()
        for case in self.report["cases"]:
            total.update(case.get("phase_seconds", {}))
        return total


def time_runs(root: Path, scenarios: list[Scenario], more: list[str]) -> dict[Scenario, Timed]:
    """The program is root/build/bin/poolcheck, and it runs its own specs."""
    timings = {}
    with tempfile.TemporaryDirectory() as folder:
        cache = folder
        for scenario in scenarios:
            if scenario.empty_cache:
                cache = tempfile.mkdtemp(dir=folder)
            command = [str(root / "build" / "bin" / "poolcheck"), "run", "--format", "json"]
            start = time.perf_counter()
            done = subprocess.run(
                [*command, "--no-shrink", *scenario.arguments, *more],
                cwd=root,
                # NVRTC has a cache of its own, which an older build uses.
                env={**os.environ, "POOLCHECK_CACHE": cache, "CUDA_CACHE_PATH": cache},
                capture_output=True,
                check=False,
            )
            if done.returncode not in (0, 1):
                sys.exit(done.stderr.decode(errors="replace"))
            timings[scenario] = Timed(time.perf_counter() - start, json.loads(done.stdout))
    return timings


def phase_table(timings: dict[Scenario, Timed]) -> str:
    sums = {scenario: timed.phases() for scenario, timed in timings.items()}
    phases = [phase for phase, _ in sum(sums.values(), Counter[str]()).most_common()]
    rows = [[phase, *(f"{each[phase]:.1f}" for each in sums.values())] for phase in phases]
    return markdown_table(["Seconds, summed over workers", *(each.title for each in sums)], rows)


def misses(new: dict[Scenario, Timed], old: dict[Scenario, Timed]) -> list[str]:
    found = []
    for scenario, timed in new.items():
        if not timed.report["passed"]:
            found.append(f"{scenario.title}: the run failed")
        if scenario.most_seconds and timed.seconds >= scenario.most_seconds:
            found.append(f"{scenario.title}: not under {scenario.most_seconds:g} s")
    if ALL_OPS in old:
        share = new[ALL_OPS].per_case / old[ALL_OPS].per_case
        if share > MOST_OF_BASELINE_PER_CASE:
            found.append(f"{ALL_OPS.title}: a case costs {share:.0%} of the baseline's")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="a built checkout of another commit")
    parser.add_argument("--one-op", action="store_true", help="leave out the run of all ops")
    parser.add_argument("--parts", action="store_true", help="also time values and costs apart")
    parser.add_argument("--jobs", help="passed to this build's runs")
    options = parser.parse_args()

    scenarios = [ONE_OP] if options.one_op else [ONE_OP, ALL_OPS, *(PARTS if options.parts else ())]
    jobs = ["--jobs", options.jobs] if options.jobs else []
    new = time_runs(ROOT, scenarios, ["--phase-times", *jobs])
    old = time_runs(options.baseline.resolve(), scenarios, []) if options.baseline else {}

    rows = [
        [scenario.title, build, *timings[scenario].cells()]
        for scenario in scenarios
        for build, timings in (("this", new), ("baseline", old))
        if timings
    ]
    print(f"{describe_device(new[ONE_OP].report)}, {len(os.sched_getaffinity(0))} cores\n")
    print(markdown_table(["Run", "Build", "Seconds", "Cases", "ms a case", "Result"], rows))
    print(f"\n{phase_table(new)}")
    missed = misses(new, old)
    for miss in missed:
        print(f"\nMissed: {miss}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
