"""Print the folder of this Python's PyTorch, or exit 1 if it has none that poolcheck supports.

With --cuda, print the CUDA version that it was built for instead, or nothing for a CPU build.
"""

import runpy
import sys
from importlib import metadata, util
from pathlib import Path

OLDEST, NEWEST = (2, 10), (2, 14)


def main() -> int:
    """Look at the package's metadata only: importing torch takes seconds."""
    module = util.find_spec("torch")
    if module is None or module.origin is None:
        return 1
    version = tuple(int(part) for part in metadata.version("torch").split(".")[:2])
    if not OLDEST <= version <= NEWEST:
        return 1
    folder = Path(module.origin).parent
    if "--cuda" in sys.argv:
        print(runpy.run_path(str(folder / "version.py")).get("cuda") or "")
    else:
        print(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
