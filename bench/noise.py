"""Compares a kernel with itself, and with one that does 3% more work, in run after run.

Prints Markdown, and exits 1 if either verdict is wrong in more than one run of 20.
"""

import argparse
import statistics
import sys

from runs import ROOT, describe_device, markdown_table, run

BENCH = ROOT / "bench"
RIGHT_VERDICTS = {"again": "same", "longer": "slower"}
LEAST_SHARE = 0.95


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    runs = parser.parse_args().runs
    kernels = [f"--kernel={BENCH / 'noise.cu'}:{name}" for name in ("first", *RIGHT_VERDICTS)]
    reports = [run(BENCH / "noise.yaml", "--measure=time", *kernels) for _ in range(runs)]

    rows, shares = [], []
    for place, (name, verdict) in enumerate(RIGHT_VERDICTS.items(), start=1):
        found = [report["cases"][place]["comparison"] for report in reports]
        right = sum(each["verdict"] == verdict for each in found)
        changes = [1 / each["speedup"] - 1 for each in found]
        figures = (min(changes), statistics.median(changes), max(changes))
        rows.append([name, f"{verdict} in {right} of {runs}", *(f"{x:+.2%}" for x in figures)])
        shares.append(right / runs)
    header = ["Kernel", "Verdict", "Least change in time", "Median", "Most"]
    print(f"{describe_device(reports[0])}\n\n{markdown_table(header, rows)}")
    return 0 if min(shares) >= LEAST_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
