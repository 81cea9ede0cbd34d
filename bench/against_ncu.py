"""Holds poolcheck's counters against Nsight Compute's, and its times against a second run.

Prints a Markdown table, and exits 1 if a limit is passed. Needs a GPU, and ncu on PATH.
"""

import csv
import itertools
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from runs import ROOT, Json, describe_device, markdown_table, run, run_command

# ncu counts instructions in two ways: by patching the code, as poolcheck does, and in hardware.
PATCHED = "smsp__sass_thread_inst_executed_pred_on.sum"
HARDWARE = "smsp__thread_inst_executed_pred_on.sum"
READS = "dram__bytes_read.sum"
METRICS = (PATCHED, HARDWARE, READS)
# Each op's float16 case, once with the built-in kernel and once with LibTorch's.
WORKLOADS = {
    "MaxPool2dFwdOp": "resnet-stem",
    "AvgPool1dFwdOp": "long-temporal",
    "AdaptiveMaxPool2dFwdOp": "spp-6x6",
    "UpsampleBilinear2dFwdOp": "segmentation-head",
    "AddFwdOp": "hidden-state-prefill",
}
INSTRUCTION_LIMIT = 1e-4
READ_LIMIT, READ_ALLOWANCE = 0.01, 64 * 1024
TIME_LIMIT, SHORTEST_COMPARED_US = 0.03, 5


def selection(kernel: str) -> list[str]:
    pairs = (("--op", op, "--workload", label) for op, label in WORKLOADS.items())
    chosen = itertools.chain.from_iterable(pairs)
    return [str(ROOT / "specs"), "--device=cuda", "--dtype=float16", f"--kernel={kernel}", *chosen]


def read_with_ncu(kernel: str, cases: list[Json]) -> list[dict[str, float]]:
    """For each case, the median of ncu's readings over the calls that poolcheck makes."""
    names = "|".join(name for case in cases for name in case["measured"]["kernels"])
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "ncu.csv"
        profiler = [
            *("ncu", "--csv", "--page=raw", "--print-units=base", f"--log-file={log}"),
            *("--clock-control=none", "--cache-control=all", f"--metrics={','.join(METRICS)}"),
            *("--kernel-name-base=mangled", f"--kernel-name=regex:^({names})$"),
        ]
        command = profiler + run_command("--measure=none", *selection(kernel))
        subprocess.run(command, stdout=sys.stderr, check=True)
        table = csv.DictReader(line for line in log.read_text().splitlines() if line[:1] == '"')
        launches = [row for row in table if row["ID"]]  # The first row holds the units.

    readings = []
    for _, group in itertools.groupby(launches, lambda row: (row["Kernel Name"], row["Grid Size"])):
        rows = list(group)
        readings.append(
            {
                metric: statistics.median(float(row[metric].replace(",", "")) for row in rows)
                for metric in METRICS
            }
        )
    return readings


def compare(case: Json, again: Json, ncu: dict[str, float]) -> tuple[list[str], bool]:
    """The case's row, and whether it is within every limit."""
    measured = case["measured"]
    instructions = sum(measured["opcodes"].values())
    patched_error = instructions / ncu[PATCHED] - 1
    # The hardware counter can miss these, and only these.
    missable = sum(n for name, n in measured["opcodes"].items() if name.startswith("HFMA2.MMA"))
    excess, slack = instructions - ncu[HARDWARE], INSTRUCTION_LIMIT * ncu[HARDWARE]
    read_error = measured["read_bytes"] - ncu[READS]
    first, second = measured["time_us"], again["measured"]["time_us"]
    agrees = (
        abs(patched_error) <= INSTRUCTION_LIMIT
        and -slack <= excess <= missable + slack
        and abs(read_error) <= READ_LIMIT * ncu[READS] + READ_ALLOWANCE
        and (first <= SHORTEST_COMPARED_US or abs(second / first - 1) <= TIME_LIMIT)
    )
    row = [
        *(f"{case['op']} {case['label']}", case["kernel"]),
        *(f"{instructions:,}", f"{patched_error:+.4%}", f"{excess:+,.0f}", f"{missable:,}"),
        *(f"{measured['read_bytes']:,}", f"{read_error:+,.0f}"),
        *(f"{first:.2f}", f"{second / first - 1:+.1%}", "yes" if agrees else "NO"),
    ]
    return row, agrees


def main() -> int:
    results = []
    for kernel in ("builtin", "torch"):
        report = run("--require-counters", *selection(kernel))
        cases = report["cases"]
        repeated = run("--measure=time", *selection(kernel))["cases"]
        sides = zip(cases, repeated, read_with_ncu(kernel, cases), strict=True)
        results += [compare(*each) for each in sides]

    header = ["Case (float16)", "Kernel", "Instructions", "Against ncu"]
    header += ["Against its hardware counter", "HFMA2.MMA", "Read bytes"]
    header += ["Against ncu", "Time (µs)", "Second run", "Within limits"]
    print(f"{describe_device(report)}\n\n{markdown_table(header, [row for row, _ in results])}")
    return 0 if all(agrees for _, agrees in results) else 1


if __name__ == "__main__":
    sys.exit(main())
