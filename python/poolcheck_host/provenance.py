"""Lists the files and the installed packages that the user's code has used."""

import os
import site
import sys
import sysconfig
import tempfile
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from poolcheck_host.faults import Json

# Where compilers that are driven from Python keep what they generate.
CACHE_VARIABLES = (
    "POOLCHECK_CACHE",
    "TILELANG_CACHE_DIR",
    "TORCH_EXTENSIONS_DIR",
    "TORCHINDUCTOR_CACHE_DIR",
    "TRITON_CACHE_DIR",
    "XDG_CACHE_HOME",
)
HOME_CACHES = (".cache", ".nv", ".tilelang", ".triton")


def prefixes(*folders: Any) -> tuple[str, ...]:
    return tuple(real_folder(str(folder)) for folder in folders)


def real_path(file: str) -> str:
    """With the links among its folders followed. Thousands of modules share a few folders."""
    folder, name = os.path.split(file)
    return real_folder(folder) + name


@cache
def real_folder(folder: str) -> str:
    return os.path.join(os.path.realpath(folder), "")


@cache
def site_folders() -> tuple[str, ...]:
    named = (each for each in sys.path if each.endswith(("site-packages", "dist-packages")))
    return prefixes(*site.getsitepackages(), site.getusersitepackages(), *named)


def foreign_folders() -> tuple[str, ...]:
    """Those that hold no source of a kernel: Python's own, poolcheck's, and caches."""
    host = Path(__file__).parent
    return (
        *prefixes(sysconfig.get_path("stdlib"), host, host.with_name("poolcheck")),
        *prefixes(*(Path(sys.base_prefix, name) for name in ("bin", "include", "lib", "share"))),
        *prefixes(*filter(None, map(os.environ.get, CACHE_VARIABLES))),
        *prefixes(*(os.path.expanduser(f"~/{name}") for name in HOME_CACHES)),
        real_folder(tempfile.gettempdir()) + "torchinductor_",
    )


@cache
def package_of(folder: str, entry: str) -> dict[str, str]:
    """The name and version of what installed this entry of a site folder, if anything did."""
    named = metadata.distributions(name=entry.partition(".")[0], path=[folder])
    # Slower, for a package that has another name than its module.
    owners = (
        each
        for each in metadata.distributions(path=[folder])
        if f"\n{entry}" in "\n" + (each.read_text("RECORD") or "")
    )
    found = next(iter(named), None) or next(owners, None)
    return {found.metadata["Name"]: found.version} if found else {}


class Provenance:
    def __init__(self) -> None:
        self.seen_modules = set(sys.modules) - {"torch"}
        self.waiting: set[str] = set()
        self.written: set[str] = set()
        self.files: set[str] = set()
        self.packages: dict[str, str] = {}
        sys.addaudithook(self.notice)

    def notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "ctypes.dlopen") and isinstance(arguments[0], (str, bytes, Path)):
            writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            (self.written if writes else self.waiting).add(
                os.path.abspath(os.fsdecode(arguments[0]))
            )

    def add(self, path: str, foreign: tuple[str, ...]) -> None:
        real = real_path(path)
        if folder := next(filter(real.startswith, site_folders()), None):
            entry = real.removeprefix(folder).partition("/")[0]
            if not entry.endswith(("-info", "__pycache__")):
                self.packages |= package_of(folder, entry)
        elif not real.startswith(foreign) and not real.endswith(".pyc") and os.path.isfile(real):
            self.files.add(path)

    def listing(self) -> Json:
        for name in sys.modules.keys() - self.seen_modules:
            self.seen_modules.add(name)
            # Not getattr, which would wake a module that loads lazily.
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if isinstance(file, str):
                self.waiting.add(os.path.abspath(file))
        if self.waiting:
            foreign = foreign_folders()
            for path in list(self.waiting):
                self.add(path, foreign)
            self.waiting.clear()
        files = [list(os.fsencode(file)) for file in sorted(self.files - self.written)]
        return {"files": files, "packages": self.packages}
