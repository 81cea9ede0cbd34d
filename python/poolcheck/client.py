"""`check` and `run`."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from poolcheck.program import NESTED, PathLike, UsageError, call
from poolcheck.results import Case, CheckFailed, Result

Cases = Literal["all", "declared", "generated"]
Measure = Literal["none", "time", "all"]


def check(
    kernel: Callable[..., Any] | PathLike,
    reference: Callable[..., Any],
    *inputs: Any,
    rules: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    device: str | None = None,
    precision: str | None = None,
    cases: Cases = "all",
    backward: bool = False,
    measure: Measure = "none",
    seed: int = 0,
    flags: Sequence[str] = (),
) -> Result:
    """Holds a kernel against a reference, on calls like the example and on generated ones.

    Args:
        kernel: A function that takes the reference's arguments, or a file as `--kernel` names it.
        reference: A PyTorch function that gives the right answer.
        inputs: One call's arguments, or a list of tuples for several calls. They give shapes and
            dtypes; the values are drawn afresh.
        rules: What the kernel requires of a call, as in `"x.shape[-1] % 8 == 0"`.
        settings: Keys of a spec's `check`, as in `{"deterministic": False}`.
        device: As `--device`. The default is that of the first example tensor.
        flags: Further flags of `poolcheck run`. The other keywords are those of the same names.

    Raises:
        CheckFailed: The kernel is wrong. The files that the message names are kept.
        Error: The check could not be run.
    """
    __tracebackhide__ = True
    if NESTED in os.environ:
        raise UsageError(
            "poolcheck.check was called while poolcheck imported this file; "
            "call it in a test, or under `if __name__ == '__main__':`"
        )
    from poolcheck.staging import stage  # It imports PyTorch.

    folder = Path(tempfile.mkdtemp(prefix="poolcheck-"))
    failed = False
    try:
        staged = stage(folder, kernel, reference, inputs, rules, settings or {})
        spec = folder / "spec.yaml"
        call(["init", "--from", staged.reference, "--output", spec], same_python=True)
        options = {"kernel": staged.kernel, "device": device or staged.device, "cases": cases}
        options |= {"failures": str(folder), "measure": measure, "seed": str(seed)}
        given = [*as_flags(options | {"precision": precision}), *["--backward"] * backward, *flags]
        result = report_of([spec, *given], same_python=True)
        failed = not result.passed
    finally:
        if not failed:
            shutil.rmtree(folder)
    if failed:
        raise CheckFailed(result)
    return result


def run(
    *specs: PathLike,
    op: str | None = None,
    kernel: PathLike | None = None,
    device: str | None = None,
    measure: Measure = "none",
    flags: Sequence[str] = (),
) -> Result:
    """Runs `poolcheck run` on spec files or folders. It raises as `check` does."""
    __tracebackhide__ = True
    options = {"op": op, "kernel": kernel, "device": device, "measure": measure}
    result = report_of([*(os.path.abspath(each) for each in specs), *as_flags(options), *flags])
    if not result.passed:
        raise CheckFailed(result)
    return result


def as_flags(options: Mapping[str, PathLike | None]) -> list[str]:
    return [f"--{name}={os.fspath(value)}" for name, value in options.items() if value is not None]


def report_of(arguments: Sequence[PathLike], *, same_python: bool = False) -> Result:
    with tempfile.TemporaryDirectory(prefix="poolcheck-") as folder:
        saved = Path(folder, "report.json")
        passed, text = call(["run", *arguments, "--output", saved], same_python=same_python)
        data = json.loads(saved.read_bytes())
    return Result(passed, text, [Case.from_json(each) for each in data["cases"]], data)
