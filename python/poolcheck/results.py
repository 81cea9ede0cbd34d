"""A report of `poolcheck run`. docs/reports.md lists the keys of `data`."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Case:
    op: str
    id: str
    dtype: str
    #: `pass`, `fail`, `error`, `rejected` or `skipped`.
    status: str
    #: Unless it passed: the kind of outcome, such as `wrong-values`, and the same in words.
    code: str | None
    reason: str | None
    #: The tightest level of arithmetic that the kernel met.
    precision: str | None
    #: None unless it was measured.
    time_us: float | None
    data: dict[str, Any] = field(repr=False)

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Case":
        return Case(
            op=data["op"],
            id=data["id"],
            dtype=data["dtype"],
            status=data["status"],
            code=data.get("code"),
            reason=data.get("reason"),
            precision=data.get("precision"),
            time_us=(data.get("measured") or {}).get("time_us"),
            data=data,
        )


@dataclass(frozen=True, repr=False)
class Result:
    passed: bool
    #: What the command prints.
    text: str
    cases: list[Case]
    data: dict[str, Any]

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.text


class CheckFailed(AssertionError):
    """The kernel failed. The message is the report's text."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result
