"""Runs the poolcheck program for the benchmarks."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
POOLCHECK = ROOT / "build" / "bin" / "poolcheck"

Json = dict[str, Any]


def run_command(*arguments: str | Path) -> list[str]:
    """`poolcheck run` on declared workloads."""
    return [str(each) for each in (POOLCHECK, "run", "--cases", "declared", *arguments)]


def run(*arguments: str | Path) -> Json:
    """The run's report. A failing case is part of it; any other trouble ends the benchmark."""
    command = run_command("--format", "json", *arguments)
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode not in (0, 1):
        sys.exit(done.returncode)
    report: Json = json.loads(done.stdout)
    return report


def name_of(case: Json) -> str:
    return f"{case['op']} {case['label']} {case['dtype']}"


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def describe_device(report: Json) -> str:
    device = report["device"]
    versions = ", ".join(f"{part} {version}" for part, version in device["versions"].items())
    return f"{device['name']} ({versions})"
