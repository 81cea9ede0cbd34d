"""Reads a definition and its workloads, as FlashInfer-Bench and SOL-ExecBench write them."""

import ast
import json
import re
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from poolcheck_host.importing import import_file

from poolcheck.drafting.problem import Json, Problem, Unreadable, to_literal

REQUIRED_KEYS = ("name", "axes", "inputs", "outputs", "reference")
LAST_OFFSET = re.compile(r"(\w+)\[-1\](\.item\(\))?")

# Appended to the reference of a definition that draws some inputs itself.
INPUTS_FUNCTION = '''

def poolcheck_inputs({arguments}):
    """Replaces the inputs that the definition draws itself."""
    import torch

    torch.manual_seed(0)
    made = {entry}({{{sizes}}}, {first}.device)
    return {results},
'''


class Axes:
    """Rewrites expressions over a definition's axes as expressions over its free axes."""

    def __init__(self, definition: Json, sizes: Mapping[str, int]) -> None:
        axes = definition["axes"]
        self.constants = {
            name: sizes.get(name, axis["value"]) for name, axis in axes.items() if "value" in axis
        }
        self.formulas = {name: x["expression"] for name, x in axes.items() if "expression" in x}
        self.variables = [name for name in axes if name not in self.constants | self.formulas]
        self.offsets: dict[str, str] = {}
        self.conditions: list[str] = []
        shown = {size for x in definition["inputs"].values() for size in x["shape"] or ()}
        for constraint in definition.get("constraints") or ():
            self.add_constraint(constraint, shown)
        # A call shows only its inputs' shapes, so each free axis must be one of their sizes.
        self.hidden = {name for name in self.variables if name not in shown}
        self.free = [
            name
            for name in axes
            if name in shown and name not in self.constants
            if name not in self.formulas or names_in(self.expand(name, [])) & self.hidden
        ]

    def add_constraint(self, constraint: str, shown: set[str]) -> None:
        left, _, right = (side.strip() for side in constraint.partition("=="))
        for one, other in ((left, right), (right, left)):
            if match := LAST_OFFSET.fullmatch(one):
                self.offsets[match[1]] = other
                return
        known = {*self.variables, *self.constants, *self.formulas}
        if not names_in(constraint) <= known:
            return  # It is about tensors' values.
        sources = names_in(self.expand(right, [])) if left in self.variables else {left}
        if left not in sources and sources <= shown:
            self.variables.remove(left)
            self.formulas[left] = right
        else:
            self.conditions.append(constraint)

    def expand(self, text: str, kept: list[str]) -> str:
        def replace(match: re.Match[str]) -> str:
            name = match[0]
            if name in self.formulas and name not in kept:
                return f"({self.expand(self.formulas[name], kept)})"
            return str(self.constants.get(name, name))

        return re.sub(r"[A-Za-z_]\w*", replace, re.sub("/+", "//", text))

    def text(self, expression: Any) -> str:
        expanded = self.expand(str(expression), self.free)
        return ast.unparse(ast.parse(expanded)) if names_in(expanded) else str(eval(expanded, {}))

    def value(self, expression: Any, variables: Mapping[str, int]) -> int:
        return int(eval(self.expand(str(expression), []), {}, variables))


def names_in(expression: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_]\w*", expression)) - {"and", "or", "not", "in"}


def parse(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise Unreadable(f"{path.name}:{line}:{error.colno}: {error.msg}") from None


def workloads_file(path: Path, name: str) -> Path:
    """Beside the definition, or in a FlashInfer-Bench data set's `workloads` folder."""
    places = [
        path.with_suffix(".jsonl"),
        *(path.with_name(f"workload{s}.jsonl") for s in ("", "s")),
    ]
    for folder in path.parents:
        if folder.name == "definitions":
            places += sorted((folder.parent / "workloads").rglob(f"{name}.jsonl"))
    found = next((place for place in places if place.is_file()), None)
    if found is None:
        raise Unreadable("no workload.jsonl lies beside it; name the file with --workloads")
    return found


def read_workloads(path: Path, name: str) -> list[Json]:
    lines = enumerate(path.read_text("utf-8-sig").splitlines(), 1)
    rows = [parse(line, path, number) for number, line in lines if line.strip()]
    # FlashInfer-Bench wraps each workload in a trace, which names its definition.
    workloads = [row.get("workload", row) for row in rows if row.get("definition", name) == name]
    if not workloads:
        raise Unreadable(f"{path.name} holds no workload of {name}")
    return workloads


def example_of(definition: Json, axes: Axes, workload: Json, limits: Mapping[str, int]) -> Json:
    if missing := [name for name in axes.variables if name not in workload["axes"]]:
        raise Unreadable(f"a workload gives no value for the axis `{missing[0]}`")
    given = workload["axes"]
    variables = {name: min(given[name], limits.get(name, given[name])) for name in axes.variables}
    inputs, params = [], {}
    for name, tensor in definition["inputs"].items():
        if tensor["shape"] is not None:
            shape = [axes.value(size, variables) for size in tensor["shape"]]
            inputs.append({"name": name, "dtype": tensor["dtype"], "shape": shape})
        elif (value := workload["inputs"].get(name, {}).get("value")) is None:
            raise Unreadable(f"a workload gives no value for the scalar `{name}`")
        else:
            params[name] = to_literal(float(value) if "float" in tensor["dtype"] else value)
    symbols = {name: axes.value(name, variables) for name in axes.free}
    return {"call": {"op": "", "inputs": inputs, "params": params}, "symbols": symbols}


def inputs_function(definition: Json, axes: Axes, custom: set[str]) -> str:
    tensors = {
        name: x["shape"] for name, x in definition["inputs"].items() if x["shape"] is not None
    }
    scalars = [name for name in definition["inputs"] if name not in tensors]
    places = {
        size: f"{name}.shape[{axis}]"
        for name, shape in reversed(tensors.items())
        for axis, size in enumerate(shape)
    }
    sizes = {
        name: re.sub(r"[A-Za-z_]\w*", lambda match: places[match[0]], axes.text(name))
        for name in definition["axes"]
        if not names_in(axes.text(name)) & axes.hidden
    } | {name: name for name in scalars}
    return INPUTS_FUNCTION.format(
        arguments=", ".join([*tensors, *scalars]),
        entry=definition["custom_inputs_entrypoint"],
        sizes=", ".join(f"{name!r}: {text}" for name, text in sizes.items()),
        first=next(iter(tensors)),
        results=", ".join(f"made[{name!r}]" if name in custom else name for name in tensors),
    )


@cache
def import_source(source: str) -> tuple[Any, tempfile.TemporaryDirectory[str]]:
    """From a real file, which Triton and tracebacks need, and which lasts as long as the folder."""
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name, "reference.py")
    path.write_text(source, "utf-8")
    return import_file(path), folder


def read(path: Path, workloads_path: str, sizes: Mapping[str, int]) -> Problem:
    path = path / "definition.json" if path.is_dir() else path
    definition = parse(path.read_text("utf-8-sig"), path)
    if missing := [key for key in REQUIRED_KEYS if key not in definition]:
        raise Unreadable(f"it is no definition, as it lacks the key `{missing[0]}`")
    name, source = definition["name"], definition["reference"]
    workloads = read_workloads(Path(workloads_path or workloads_file(path, name)), name)
    axes = Axes(definition, sizes)
    examples = [example_of(definition, axes, workload, sizes) for workload in workloads]
    largest = {n: sizes.get(n, max(w["axes"][n] for w in workloads)) for n in axes.variables}

    inputs = [
        {"shape": [axes.text(size) for size in tensor["shape"]]}
        | ({"offsets": axes.text(axes.offsets[key])} if key in axes.offsets else {})
        for key, tensor in definition["inputs"].items()
        if tensor["shape"] is not None
    ]
    rules = [axes.text(condition) for condition in axes.conditions]
    if "False" in rules:
        raise Unreadable(f"its constraint `{axes.conditions[rules.index('False')]}` does not hold")
    custom = {key for w in workloads for key, x in w["inputs"].items() if x["type"] == "custom"}
    draws = bool(custom and definition.get("custom_inputs_entrypoint"))
    return Problem(
        name=name,
        symbol="run",
        reference=import_source(source)[0].run,
        inputs=inputs,
        examples=examples,
        sizes=axes.constants | largest,
        rules=[rule for rule in rules if names_in(rule) <= set(axes.free)],
        outputs=list(definition["outputs"]),
        source=source.rstrip()
        + "\n"
        + (inputs_function(definition, axes, custom) if draws else ""),
        inputs_symbol="poolcheck_inputs" if draws else "",
    )
