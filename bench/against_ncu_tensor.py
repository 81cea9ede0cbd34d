"""Holds poolcheck's tensor-core FLOPs against Nsight Compute's hardware counters.

Prints a Markdown table, and exits 1 if they differ by over 0.1%. Needs a Hopper GPU, and ncu on
PATH.
"""

import csv
import subprocess
import sys

from runs import ROOT, Json, describe_device, markdown_table, name_of, run

LIBRARY = ROOT / "tests" / "gpu"
METRICS = [
    f"sm__ops_path_tensor_src_{kind}.sum" for kind in ("bf16_dst_fp32", "tf32_dst_fp32", "fp8")
]
LIMIT = 1e-3
# In the order of library.yaml's cases.
CALLS = """
import torch, library
def operands(count, shape, dtype):
    return [torch.randn(shape, device="cuda").to(dtype) for _ in range(count)]
library.gemm(*operands(2, (4096, 4096), torch.bfloat16))
library.gemm(*operands(2, (4096, 4096), torch.float32))
library.gemm_fp8(*operands(2, (4096, 4096), torch.float8_e4m3fn))
library.flash_attention(*operands(3, (2, 16, 2048, 128), torch.bfloat16))
"""


def read_with_ncu() -> list[float]:
    """The tensor FLOPs of each launch that has any."""
    command = ["ncu", "--csv", "--page=raw", "--print-units=base", "--clock-control=none"]
    command += [f"--metrics={','.join(METRICS)}", sys.executable, "-c", CALLS]
    log = subprocess.run(command, cwd=LIBRARY, stdout=subprocess.PIPE, text=True, check=True).stdout
    table = csv.DictReader(line for line in log.splitlines() if line[:1] == '"')
    launches = [row for row in table if row["ID"]]  # The first row holds the units.
    flops = (sum(float(row[metric].replace(",", "")) for metric in METRICS) for row in launches)
    return [each for each in flops if each > 0]


def compare(case: Json, ncu: float) -> tuple[list[str], bool]:
    """The case's row, and whether it is within the limit."""
    flops = case["measured"]["flops_by_class"]["tensor"]
    error = flops / ncu - 1
    return [name_of(case), f"{flops:,}", f"{ncu:,.0f}", f"{error:+.4%}"], abs(error) <= LIMIT


def main() -> int:
    workloads = ("--workload", "cube-4096", "--workload", "flash")
    report = run(LIBRARY / "library.yaml", "--require-counters", *workloads)
    results = [compare(*each) for each in zip(report["cases"], read_with_ncu(), strict=True)]
    header = ["Case", "Tensor FLOPs", "ncu", "Difference"]
    print(f"{describe_device(report)}\n\n{markdown_table(header, [row for row, _ in results])}")
    return 0 if all(agrees for _, agrees in results) else 1


if __name__ == "__main__":
    sys.exit(main())
