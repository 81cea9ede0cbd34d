"""Carries a function to another process of the same Python.

What can be imported there goes by name. Lambdas, closures, and all that a script or a notebook
defines go by value, with the globals that they use.
"""

import builtins
import dis
import enum
import functools
import importlib
import importlib.util
import marshal
import os
import pickle
import sys
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from poolcheck.program import UsageError

Namespace = dict[str, Any]
PLAIN_TYPES = (bool, int, float, str, type(None))


def importable(module: Any) -> bool:
    """A module that is still being imported would start the same check again."""
    spec = getattr(module, "__spec__", None)
    if spec is None or module.__name__ == "__main__":
        return False
    return not getattr(spec, "_initializing", False)


def has_name(value: Any) -> bool:
    """Whether its module and its name lead to it, in another process too."""
    found: Any = sys.modules.get(value.__module__)
    if not importable(found):
        return False
    for part in value.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is value


def is_users(module: Any) -> bool:
    file = getattr(module, "__file__", None) or sys.prefix
    return "site-packages" not in file and not file.startswith((sys.prefix, sys.base_prefix))


def import_module(name: str, file: str | None, constants: Namespace) -> types.ModuleType:
    """By its file if it has no name here, as with extensions and some of pytest's modules."""
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError:
        spec = importlib.util.spec_from_file_location(name, file) if file else None
        if spec is None or spec.loader is None:
            raise
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    vars(module).update(constants)
    return module


def look_up(module: Any, name: str) -> Any:
    for part in name.split("."):
        module = getattr(module, part)
    return module


def new_function(code: bytes, home: Any, cells: tuple[Any, ...] | None) -> types.FunctionType:
    scope = home if isinstance(home, dict) else vars(home)
    # C code that imports a module, as some of PyTorch's does, looks for this in its caller's scope.
    scope.setdefault("__builtins__", vars(builtins))
    return types.FunctionType(marshal.loads(code), scope, closure=cells)


def new_cell() -> types.CellType:
    return types.CellType()


def set_attributes(target: Any, attributes: Namespace) -> None:
    for name, value in attributes.items():
        if name == "__globals__":
            target.__globals__.update(value)
        else:
            setattr(target, name, value)


def new_proxy(items: dict[Any, Any]) -> Any:
    return types.MappingProxyType(items)


def new_enum(base: Any, name: str, members: Namespace, kind: type | None) -> Any:
    return base(name, members, type=kind)


def new_cache(function: Any, parameters: Namespace) -> Any:
    return functools.lru_cache(**parameters)(function)


def names_used(code: types.CodeType) -> Iterator[str]:
    """The globals, and not attributes that happen to have their names, as `x.T` may."""
    steps = dis.get_instructions(code)
    yield from (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from names_used(constant)


class Pickler(pickle.Pickler):
    def __init__(self, file: Any) -> None:
        super().__init__(file)
        self.scopes: dict[int, Namespace] = {}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.ModuleType):
            # A test may have changed a constant, such as a block size, since the import.
            own = vars(value).items() if is_users(value) else ()
            constants = {k: x for k, x in own if type(x) in PLAIN_TYPES and not k.startswith("__")}
            return import_module, (value.__name__, vars(value).get("__file__"), constants)
        if isinstance(value, (types.FunctionType, type)):
            return self.reduce_definition(value)
        if isinstance(value, types.CellType):
            try:
                contents = {"cell_contents": value.cell_contents}
            except ValueError:  # Its variable has no value yet.
                contents = {}
            return new_cell, (), contents, None, None, set_attributes
        if isinstance(value, (staticmethod, classmethod)):
            return type(value), (value.__func__,)
        if isinstance(value, property):
            return property, (value.fget, value.fset, value.fdel)
        if isinstance(value, types.MappingProxyType):  # A dataclass's fields hold these.
            return new_proxy, (dict(value),)
        if isinstance(value, functools._lru_cache_wrapper) and not has_name(value):
            return new_cache, (value.__wrapped__, value.cache_parameters())
        if type(value).__name__ == "JITFunction":  # Triton's holds locks and compiled code.
            return sys.modules["triton"].jit, (value.fn,)
        return NotImplemented

    def reduce_definition(self, value: Any) -> Any:
        module = sys.modules.get(value.__module__)
        if has_name(value):
            by_module = is_users(module) and value.__module__ != __name__
            return (look_up, (module, value.__qualname__)) if by_module else NotImplemented
        if isinstance(value, types.FunctionType):
            return self.reduce_function(value)
        if importable(module) and not is_users(module):
            return NotImplemented
        if isinstance(value, enum.EnumMeta):
            *mixed, base = value.__bases__
            values: Namespace = {name: x.value for name, x in vars(value)["_member_map_"].items()}
            # The enum module's own entries start with an underscore too.
            methods = {
                name: x
                for name, x in vars(value).items()
                if name not in values
                and (name[0] != "_" or getattr(x, "__module__", None) == value.__module__)
            }
            arguments = (base, value.__name__, values, mixed[0] if mixed else None)
            return new_enum, arguments, methods, None, None, set_attributes
        # Python and the metaclass make these anew.
        skipped = ("__dict__", "__weakref__", "_abc_impl", "_backward_cls")
        members = {name: x for name, x in vars(value).items() if name not in skipped}
        return (
            type(value),
            (value.__name__, value.__bases__, {}),
            members,
            None,
            None,
            set_attributes,
        )

    def reduce_function(self, function: types.FunctionType) -> Any:
        keys = ("__name__", "__qualname__", "__module__", "__defaults__", "__kwdefaults__")
        attributes = {key: getattr(function, key) for key in (*keys, "__annotations__", "__dict__")}
        scope = function.__globals__
        home: Any = sys.modules.get(scope.get("__name__", ""))
        if not importable(home) or vars(home) is not scope:
            home = self.scopes.setdefault(id(scope), {"__name__": scope.get("__name__")})
            used = set(names_used(function.__code__))
            attributes["__globals__"] = {name: scope[name] for name in scope if name in used}
        arguments = (marshal.dumps(function.__code__), home, function.__closure__)
        return new_function, arguments, attributes, None, None, set_attributes


def save(path: Path, values: Namespace) -> None:
    with path.open("wb") as file:
        pickle.dump([os.path.abspath(folder) for folder in sys.path], file)
        try:
            Pickler(file).dump(values)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise UsageError(
                f"cannot pass a function to poolcheck's process ({error}); "
                "define it, or what it uses, at the top level of a module that can be imported"
            ) from None


def load(path: Path) -> Namespace:
    with path.open("rb") as file:
        folders = pickle.load(file)
        sys.path[:] = [*folders, *(folder for folder in sys.path if folder not in folders)]
        values: Namespace = pickle.load(file)
    return values
