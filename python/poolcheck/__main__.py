"""The `poolcheck` command that pip installs. It hands over to the program."""

import os
import signal
import sys

from poolcheck.program import Unavailable, command_for, environment, find_program


def main() -> None:
    try:
        program = find_program()
    except Unavailable as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(3)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execve(program, [command_for(program), *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()
