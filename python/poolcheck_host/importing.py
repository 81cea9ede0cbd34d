"""Imports the user's file, or a function of PyTorch by its dotted name."""

import ast
import importlib
import importlib.util
import pkgutil
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from poolcheck_host.faults import Fault


def relative_depth(file: Path) -> int:
    """The most dots that a `from . import` of the file has."""
    tree = ast.parse(file.read_bytes(), str(file))
    return max((n.level for n in ast.walk(tree) if isinstance(n, ast.ImportFrom)), default=0)


def package_root(file: Path, depth: int) -> Path:
    """The folder above the file's outermost package. It is at least `depth` packages deep."""
    root = file.parents[min(depth, len(file.parents) - 1)]
    while (root / "__init__.py").exists() and root != root.parent:
        root = root.parent
    return root


def import_in_package(file: Path, root: Path) -> ModuleType:
    parts = file.relative_to(root).with_suffix("").parts
    sys.path.insert(0, str(root))
    found = importlib.util.find_spec(parts[0])
    if not found or str(root / parts[0]) not in (found.submodule_search_locations or ()):
        reason = f"{file} has relative imports, but Python cannot import `{parts[0]}` from {root}"
        raise Fault("usage", f"{reason}: give that folder a name that no other module has")
    return importlib.import_module(".".join(parts).removesuffix(".__init__"))


@cache
def import_file(file: Path) -> ModuleType:
    depth = relative_depth(file)
    root = package_root(file, depth)
    if depth:
        sys.path.append(str(file.parent))
        return import_in_package(file, root)
    sys.path.insert(0, str(file.parent))
    sys.path.append(str(root))
    # Not under its own name, which may well be that of a package: triton.py, say.
    spec = importlib.util.spec_from_file_location("poolcheck_user", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def import_api(ref_api: str) -> Any:
    name = "torch.nn.functional" + ref_api[1:] if ref_api.startswith("F.") else ref_api
    # Importing anything else would run code that the spec names as no file.
    if name.startswith("torch."):
        try:
            return pkgutil.resolve_name(name)
        except (AttributeError, ImportError, ValueError):
            pass
    raise Fault("usage", f"PyTorch has no function {ref_api}: give --reference FILE.py:fn")
