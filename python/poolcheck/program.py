"""Finds and starts the `poolcheck` program."""

import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

PathLike = str | os.PathLike[str]

#: Set for all that the client starts, so that a check cannot start itself again.
NESTED = "POOLCHECK_IN_CHECK"
#: From this package to the program: in a wheel, in a prefix or build tree, and in a checkout.
PLACES = ("native/bin", "../../../../bin", "../../build/bin")


class Error(Exception):
    """poolcheck could not run the check."""


class UsageError(Error):
    """An argument or a file is wrong: the program's exit status 2."""


class Unavailable(Error):
    """This machine cannot do what was asked: the program's exit status 3."""


def find_program() -> str:
    package = Path(__file__).resolve().parent
    folders = [*(str(package / place) for place in PLACES), os.environ.get("PATH", "")]
    found = shutil.which("poolcheck", path=os.pathsep.join(folders))
    if found is None:
        raise Unavailable("the poolcheck program is not built; run `pip install .` or `make build`")
    return os.path.abspath(found)


def command_for(program: str) -> str:
    """The name by which a shell starts the program. A failure's `rerun` line begins with it."""
    own = [program]
    if Path(program).parents[1].name == "native":
        own.append(os.path.join(sysconfig.get_path("scripts"), "poolcheck"))
    found = shutil.which("poolcheck")
    is_own = found is not None and os.path.realpath(found) in map(os.path.realpath, own)
    return "poolcheck" if is_own else program


def environment() -> dict[str, str]:
    """Kernels run in this Python, unless POOLCHECK_PYTHON names another."""
    return {"POOLCHECK_PYTHON": sys.executable, **os.environ}


def call(arguments: Sequence[PathLike], *, same_python: bool = False) -> tuple[bool, str]:
    """Whether the command passed, and what it printed. Raises Error if it gave no verdict."""
    python = {"POOLCHECK_PYTHON": sys.executable} if same_python else {}
    program = find_program()
    done = subprocess.run(
        [command_for(program), *arguments],
        executable=program,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=environment() | python | {NESTED: "1"},
        check=False,
    )
    if done.returncode == 0 or (done.returncode == 1 and done.stdout):
        return done.returncode == 0, done.stdout
    kind = {2: UsageError, 3: Unavailable}.get(done.returncode, Error)
    text = (done.stdout + done.stderr).strip()
    raise kind(text or f"poolcheck ended with status {done.returncode}")
