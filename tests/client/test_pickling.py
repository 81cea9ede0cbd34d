"""Functions must do in another process what they do in their own."""

import subprocess
import sys
import threading

import pytest
from poolcheck import UsageError
from poolcheck.pickling import save

BLOCK = 1
CALL = (
    "from pathlib import Path; from poolcheck.pickling import load; print(load(Path('f'))['f'](5))"
)


def python(folder, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def times_block(x):
    return x * BLOCK


def test_a_closure_with_recursion_and_defaults(tmp_path):
    start = 2

    def factorial(n, *, step=1):
        return n * factorial(n - step) if n else start

    save(tmp_path / "f", {"f": lambda n: factorial(n)})
    assert python(tmp_path, "-c", CALL) == "240"


def test_a_constant_that_the_test_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(sys.modules[__name__], "BLOCK", 64)
    save(tmp_path / "f", {"f": times_block})
    assert python(tmp_path, "-c", CALL) == "320"


def test_a_script_is_not_run_again(tmp_path):
    script = """
import math
from pathlib import Path
from poolcheck.pickling import save
print("started")
TABLE = [10, 20]
class Base:
    def __call__(self, x): return helper(x)
class Shifted(Base):
    def __init__(self): self.shift = 1
    @staticmethod
    def twice(x): return 2 * x
    def __call__(self, x): return self.twice(super().__call__(x)) + self.shift
def helper(x): return sum(math.gcd(x, item) for item in TABLE)
save(Path("f"), {"f": Shifted()})
"""
    (tmp_path / "script.py").write_text(script)
    python(tmp_path, "script.py")
    assert python(tmp_path, "-c", CALL) == "21"


def test_a_function_of_a_script_may_call_c_code_that_imports(tmp_path):
    script = """
import time
from pathlib import Path
from poolcheck.pickling import save
save(Path("f"), {"f": lambda x: time.strptime(str(x), "%d").tm_mday})
"""
    (tmp_path / "script.py").write_text(script)
    python(tmp_path, "script.py")
    assert python(tmp_path, "-c", CALL) == "5"


def test_a_script_may_use_dataclasses_enums_and_caches(tmp_path):
    script = """
import dataclasses, enum, functools, threading
from pathlib import Path
from poolcheck.pickling import save
@dataclasses.dataclass(frozen=True)
class Tiles:
    size: int = 100
class Mode(int, enum.Enum):
    FAST = 20
    def twice(self): return self._times(2)
    def _times(self, count): return count * self
@functools.cache
def factorial(n): return n * factorial(n - 1) if n else 1
real = threading.Lock()  # It cannot travel, and only an attribute has its name.
chosen = Mode.FAST
def total(x): return Tiles().size + chosen.twice() + factorial(x.real) + (chosen is Mode.FAST)
save(Path("f"), {"f": total})
"""
    (tmp_path / "script.py").write_text(script)
    python(tmp_path, "script.py")
    assert python(tmp_path, "-c", CALL) == "261"


def test_what_cannot_travel_is_named(tmp_path):
    lock = threading.Lock()
    with pytest.raises(UsageError, match="lock"):
        save(tmp_path / "f", {"f": lambda: lock})
