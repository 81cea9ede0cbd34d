"""Times the built-in kernels beside eager PyTorch, torch.compile and the streaming floor.

All four are timed by poolcheck, in the same way. Prints Markdown. Each stage's report is kept in
FOLDER, and a stage that is already there is not run again.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import yaml
from runs import ROOT, Json, describe_device, markdown_table, name_of, run, run_command
from sampler import sample

SPECS = ROOT / "specs"
COMPILED = f"--kernel={ROOT / 'bench' / 'compiled.py'}"
LARGE_BYTES = 4e6
# No planner was tuned on this seed's calls. Replace it when one has been.
SEED = 2027
SAMPLED_CALLS, COMPILED_CALLS, PROFILED_CALLS = 200, 30, 10
# A declared case from LARGE_BYTES is profiled if it gets less of the floor than this.
DECLARED_TARGET = 0.85


@dataclass(frozen=True)
class Row:
    case: Json
    compiled: Json | None = None

    @property
    def time(self) -> float:
        return float(self.case["measured"]["time_us"])

    @property
    def is_binary(self) -> bool:
        return len(self.case["call"]["inputs"]) == 2

    def of_floor(self) -> float:
        return float(self.case["floor_us"]) / self.time

    def of_floor_capped(self) -> float:
        """A call that skips some of its input can pass the floor. That must not hide a slow one."""
        return min(self.of_floor(), 1)

    def against_eager(self) -> float:
        return float(self.case["baseline_us"]) / self.time

    def compiled_time(self) -> float | None:
        return self.compiled["measured"]["time_us"] if self.compiled else None

    def against_peers(self) -> float:
        return min(self.against_eager(), (self.compiled_time() or math.inf) / self.time)


def is_timed(case: Json) -> bool:
    return bool(case["status"] == "pass" and case["measured"]["time_us"] and case["baseline_us"])


def workload_cases(report: Json) -> list[Json]:
    return [case for case in report["cases"] if case["workload"] is not None]


def rows_of(report: Json, compiled_cases: list[Json]) -> list[Row]:
    compiled = {name_of(case): case for case in compiled_cases}
    timed = filter(is_timed, workload_cases(report))
    return [Row(case, compiled.get(name_of(case))) for case in timed]


def left_out(*reports: Json) -> str:
    lines = [
        [name_of(case), case["status"], str(case["reason"])]
        for report in reports
        for case in workload_cases(report)
        if not is_timed(case)
    ]
    if not lines:
        return "Every case passed, and was timed."
    return markdown_table(["Case without times", "Status", "Reason"], lines)


def label_of(number: int) -> str:
    return f"sampled-{number:03}"


def write_specs(folder: Path, seed: int) -> None:
    """Our specs with more workloads. Edited as YAML nodes, which keeps merged keys in order."""
    added = yaml.safe_load((ROOT / "bench" / "networks.yaml").read_text())
    for number, call in enumerate(sample(seed, SAMPLED_CALLS)):
        added.setdefault(call.op, []).append(call.workload(label_of(number)))
    folder.mkdir(exist_ok=True)
    for file in SPECS.glob("*.yaml"):
        tree = yaml.compose(file.read_text().replace("../src/", f"{ROOT}/src/"))
        for op, entry in tree.value:
            rows = yaml.compose(json.dumps(added.get(op.value, []))).value
            entry.value = [
                (key, yaml.SequenceNode(node.tag, node.value + rows))
                if key.value == "workloads"
                else (key, node)
                for key, node in entry.value
            ]
        (folder / file.name).write_text(yaml.serialize(tree))


def compile_ahead(*arguments: str | Path) -> None:
    """Fills torch.compile's cache from many processes at once. It keeps no choice of block sizes
    (see compiled.py), so the timed run makes those again, with the GPU to itself."""
    count = min(os.cpu_count() or 1, 15)
    arguments += ("--device=cuda", "--measure=none", "--timeout=300")
    environment = os.environ | {"TORCHINDUCTOR_COMPILE_THREADS": "1"}
    commands = (run_command(*arguments, f"--shard={k + 1}/{count}") for k in range(count))
    jobs = [subprocess.Popen(each, stdout=subprocess.DEVNULL, env=environment) for each in commands]
    for job in jobs:
        job.wait()


def stage(file: Path, *arguments: str | Path, first: Callable[[], None] = lambda: None) -> Json:
    if not file.exists():
        first()
        file.write_text(json.dumps(run("--device=cuda", *arguments)))
    report: Json = json.loads(file.read_text())
    return report


def summary(sampled: list[Row], networks: list[Row], declared: list[Row]) -> str:
    def line(title: str, rows: list[Row], score: Callable[[Row], float], least: float) -> list[str]:
        form = "{:.2f}x" if least == 1 else "{:.1%}"
        worst = min(rows, key=score)
        mean = statistics.geometric_mean(map(score, rows))
        under = f"{sum(score(row) < least for row in rows)} under {form.format(least)}"
        lowest = form.format(score(worst))
        return [title, str(len(rows)), form.format(mean), under, lowest, name_of(worst.case)]

    images = [row for row in declared if not row.is_binary]
    large = [row for row in images if row.case["predicted"]["bytes"] >= LARGE_BYTES]
    binary = [row for row in declared if row.is_binary]
    with_peers = [row for row in sampled if row.compiled]
    measures = [
        ("Sampled, of the floor", sampled, Row.of_floor_capped, 0.5),
        ("Sampled, against eager", sampled, Row.against_eager, 1),
        ("Sampled, against the faster of both peers", with_peers, Row.against_peers, 1),
        ("Networks, of the floor", networks, Row.of_floor, 0.5),
        ("Declared images from 4 MB, of the floor", large, Row.of_floor, DECLARED_TARGET),
        ("Declared binary ops, of the floor", binary, Row.of_floor, DECLARED_TARGET),
        ("Declared, against eager", declared, Row.against_eager, 1),
    ]
    lines = [line(title, rows, score, least) for title, rows, score, least in measures if rows]
    header = ["Measure", "Cases", "Geometric mean", "Count", "Lowest", "Lowest case"]
    return markdown_table(header, lines)


def profile(rows: list[Row], report: Json) -> str:
    """What the slow calls spend their time on."""
    counted = {name_of(case): case["measured"] for case in workload_cases(report)}
    # A multiprocessor starts instructions no faster than it starts fused multiply-adds.
    peak_per_us = report["device"]["ceilings"]["flops_per_second"] / 2e6
    lines = []
    for row in rows:
        measured = counted[name_of(row.case)]
        if not (measured["opcodes"] and measured["read_bytes"]):
            lines.append(
                [name_of(row.case), row.case["path"], f"{row.of_floor():.0%}", *["none"] * 3]
            )
            continue
        instructions = sum(measured["opcodes"].values())
        lines.append(
            [
                *(name_of(row.case), row.case["path"], f"{row.of_floor():.0%}"),
                f"{instructions / math.prod(row.case['outputs'][0]['shape']):.1f}",
                f"{instructions / row.time / peak_per_us:.0%}",
                f"{measured['l2_read_bytes'] / measured['read_bytes']:.1f}x",
            ]
        )
    header = ["Case", "Path", "Of floor", "Instructions an output", "Of peak issue", "L2 reads"]
    return markdown_table(header, lines)


def table(rows: list[Row], calls: dict[str, str]) -> str:
    def compiled(row: Row) -> str:
        if row.compiled is None:
            return ""
        time = row.compiled_time()
        return f"{time:.2f}" if time else str(row.compiled["code"])

    header = ["Case", "Path", "MB", "Built-in (µs)", "Eager", "torch.compile", "Floor", "Of floor"]
    lines = [
        [
            f"{name_of(row.case)} {calls.get(row.case['label'], '')}".strip(),
            *(row.case["path"], f"{row.case['predicted']['bytes'] / 1e6:.1f}", f"{row.time:.2f}"),
            *(f"{row.case['baseline_us']:.2f}", compiled(row)),
            *(f"{row.case['floor_us']:.2f}", f"{row.of_floor():.0%}"),
        ]
        for row in rows
    ]
    return markdown_table(header, lines)


def slow_rows(added: list[Row], declared: list[Row]) -> list[Row]:
    large = [row for row in declared if row.case["predicted"]["bytes"] >= LARGE_BYTES]
    missed = [row for row in large if row.of_floor() < DECLARED_TARGET]
    return sorted(added, key=Row.of_floor)[:PROFILED_CALLS] + missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--seed", type=int, default=SEED, help="of the sampled calls")
    parser.add_argument("--skip", action="append", default=[], choices=["profile", "compiled"])
    arguments = parser.parse_args()
    folder = arguments.folder / f"seed-{arguments.seed}"
    folder.mkdir(parents=True, exist_ok=True)
    specs = folder / "specs"
    write_specs(specs, arguments.seed)

    added_workloads = ("--workload=sampled-*", "--workload=network-*")
    report = stage(folder / "sampled.json", specs, *added_workloads, "--measure=time")
    declared_report = stage(folder / "declared.json", SPECS, "--measure=time")
    declared = rows_of(declared_report, [])

    profiles = []
    if "profile" not in arguments.skip:
        slow = slow_rows(rows_of(report, []), declared)
        chosen = {f"--workload={row.case['label']}" for row in slow}
        chosen |= {f"--op={row.case['op']}" for row in slow}
        counted = stage(folder / "counted.json", specs, *sorted(chosen), "--measure=all")
        profiles.append(profile(slow, counted))

    compiled = []
    if "compiled" not in arguments.skip:
        peer = (specs, COMPILED, *(f"--workload={label_of(n)}" for n in range(COMPILED_CALLS)))
        compiled = stage(
            folder / "compiled.json", *peer, "--measure=time", first=lambda: compile_ahead(*peer)
        )["cases"]

    added = sorted(rows_of(report, compiled), key=lambda row: row.case["label"])
    sampled = [row for row in added if row.case["label"].startswith("sampled-")]
    networks = [row for row in added if row.case["label"].startswith("network-")]
    calls = {
        label_of(number): call.line().split(maxsplit=2)[2]
        for number, call in enumerate(sample(arguments.seed, SAMPLED_CALLS))
    }
    print(
        f"{describe_device(report)}, seed {arguments.seed}",
        left_out(report, declared_report),
        summary(sampled, networks, declared),
        *profiles,
        table(networks + sampled + declared, calls),
        sep="\n\n",
    )


if __name__ == "__main__":
    main()
