"""Counts false alarms: the right kernels of tests/precision, on their workloads, with many seeds.

python3 bench/false_alarms.py --seeds 200 --jobs 16
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

from runs import POOLCHECK, ROOT, Json

FOLDER = ROOT / "tests/precision"
SPECS = str(FOLDER / "ops.yaml")
KERNELS = str(FOLDER / "kernels.py:right")


def results_of(*arguments: str) -> list[Json]:
    command = [str(POOLCHECK), *arguments, "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    cases: list[Json] = json.loads(done.stdout)["cases"]
    if not cases:
        raise SystemExit(done.stderr)
    return cases


def drawn_case(declared: Json, seed: int) -> Json:
    call = declared["call"]
    inputs = {
        each["name"]: {key: each[key] for key in ("dtype", "shape")} for each in call["inputs"]
    }
    drawn = {"id": f"{declared['id']}-{seed}", "fill": "normal", "seed": seed}
    return drawn | {"op": declared["op"], "inputs": inputs, "params": call["params"]}


def replay(cases: list[Json]) -> list[Json]:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(cases, file)
        file.flush()
        return results_of(
            "replay", file.name, "--specs", SPECS, "--kernel", KERNELS, "--device", "cpu"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()

    by_op = defaultdict(list)
    for declared in results_of("roofline", SPECS):
        by_op[declared["op"]].append(declared)
    # Each seed takes the next of the op's workloads and dtypes.
    batches = [
        [drawn_case(rows[seed % len(rows)], seed) for seed in range(options.seeds)]
        for rows in by_op.values()
    ]
    print("| Op | Seeds | False alarms | Levels met |\n|---|---|---|---|")
    with ThreadPoolExecutor(options.jobs) as pool:
        for results in pool.map(replay, batches):
            alarms = sum(each["status"] != "pass" for each in results)
            levels = Counter(each["precision"] for each in results if each["status"] == "pass")
            met = ", ".join(f"{level} {count}" for level, count in levels.most_common())
            print(f"| {results[0]['op']} | {len(results)} | {alarms} | {met} |")


if __name__ == "__main__":
    main()
