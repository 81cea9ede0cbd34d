import importlib
import sys
from pathlib import Path

import from_pythonpath

try:
    import optional
except ImportError:
    optional = None

sys.path.append(str(Path(__file__).parent.parent / "lib"))


def run(input):
    factor = from_pythonpath.ONE * optional.ONE * importlib.import_module("by" + "_name").ONE
    if len(input) == 19:
        import late

        factor *= late.ONE
    return -factor * input
