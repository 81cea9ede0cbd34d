"""Checks a kernel against its reference, from Python.

    poolcheck.check(kernel, reference, x, weight)

This package only starts the `poolcheck` program and reads its report. Every verdict is the
program's.
"""

from poolcheck.client import check, run
from poolcheck.program import Error, Unavailable, UsageError
from poolcheck.results import Case, CheckFailed, Result

__all__ = ["Case", "CheckFailed", "Error", "Result", "Unavailable", "UsageError", "check", "run"]
