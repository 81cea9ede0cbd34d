"""Collects spec files, with a test for each op or for each case."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from poolcheck.client import report_of
from poolcheck.program import Error, call

# A YAML file with two of these keys is taken for a spec, even if it is broken.
SPEC_KEYS = re.compile(rb"\b(signature|workloads|roofline|ref_api)['\"]?\s*:")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("poolcheck")
    group.addoption(
        "--poolcheck-per",
        choices=("op", "case"),
        default="op",
        help="make a test of each op of a spec file (default), or of each case",
    )
    group.addoption(
        "--poolcheck-flags",
        default="",
        metavar="FLAGS",
        help="further flags for `poolcheck run`, as in --poolcheck-flags='--device cpu'",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "poolcheck: a test that was collected from a spec file")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in (".yaml", ".yml"):
        return None
    text = file_path.read_bytes().replace(b"\0", b"")  # It may be UTF-16.
    if parent.session.isinitpath(file_path) or len(set(SPEC_KEYS.findall(text))) > 1:
        return SpecFile.from_parent(parent, path=file_path)
    return None


class SpecFile(pytest.File):  # type: ignore[misc]
    def collect(self) -> Iterator[pytest.Item]:
        per_case = self.config.getoption("poolcheck_per") == "case"
        try:
            sound, text = call(["list", self.path, "--format", "json", *["--cases"] * per_case])
        except Error as error:
            raise self.CollectError(str(error)) from None
        if not sound:
            yield SpecIsSound.from_parent(self, name="validate")
        for op in json.loads(text)["ops"]:
            for case in op.get("cases") or [None]:
                name = op["op"] if case is None else f"{op['op']}[{case}]"
                yield KernelIsRight.from_parent(self, name=name, op=op, case=case)


class SpecTest(pytest.Item):  # type: ignore[misc]
    line = 1

    def __init__(self, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.add_marker("poolcheck")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.line - 1, self.name

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, (Error, pytest.fail.Exception)):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)


class SpecIsSound(SpecTest):
    """Only a file with errors gets this test, as some of its ops may have no test of their own."""

    def runtest(self) -> None:
        passed, text = call(["validate", self.path])
        if not passed:
            pytest.fail(text)


class KernelIsRight(SpecTest):
    def __init__(self, *, op: dict[str, Any], case: str | None, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.op, self.case, self.line = op, case, op["line"]
        # A declared case's id has its workload's number. `-k` finds it by the label too.
        if declared := re.fullmatch(r"workload-(\d+)-\w+", case or ""):
            self.extra_keyword_matches.add(op["workloads"][int(declared[1])]["label"] or "")

    def runtest(self) -> None:
        flags = shlex.split(self.config.getoption("poolcheck_flags"))
        if not any(flag.startswith("--measure") for flag in flags):
            flags += ["--measure", "none"]  # Tests may share a GPU, which spoils times.
        if self.case is not None:
            flags += ["--case", self.case]
        result = report_of([self.path, "--op", self.op["op"], *flags])
        if result.passed:
            return
        # The program fails a run that executed nothing. One case, or an op with no kernel yet, is
        # only a part of a run.
        errors = [each for each in result.data["diagnostics"] if each["severity"] == "error"]
        skipped = result.cases and all(case.status == "skipped" for case in result.cases)
        no_kernel = all(case.code == "spec-only" for case in result.cases)
        if skipped and not errors and (no_kernel or self.case is not None):
            pytest.skip(result.cases[0].reason or "")
        pytest.fail(result.text)
