"""Starts the Python hosts of poolcheck-worker, in the user's own Python.

Each kernel, reference and input function gets a process of its own, so that none sees another's
modules or settings. Importing PyTorch takes seconds, so this process does it once and then forks.
It never touches the GPU and never runs the user's code.
"""

import faulthandler
import gc
import json
import os
import signal
import socket
import sys
import time
import traceback
import warnings
from collections.abc import Callable

Serve = Callable[[socket.socket, int], None]


def import_server(library: str) -> Serve:
    """The function that answers the worker's requests, or one that says why nothing can."""
    try:
        from poolcheck_host.server import Server
    except (ImportError, OSError) as error:
        refusal = json.dumps({"code": "unavailable", "reason": str(error)}).encode() + b"\n"
        return lambda channel, _: channel.sendall(refusal)
    return lambda channel, memory_file: Server(library, memory_file).serve(channel)


def fork_orphan() -> bool:
    """True in the new process. The worker adopts it, and so can learn how it ends."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # About NumPy's idle threads.
        if middle := os.fork():
            os.waitpid(middle, 0)
            return False
    middle = os.getpid()
    if os.fork():
        os._exit(0)
    while os.getppid() == middle:
        time.sleep(0.001)
    return True


def run_host(serve: Serve, descriptors: list[int]) -> None:
    try:
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        serve(socket.socket(fileno=descriptors[0]), descriptors[1])
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def main(library: str, launcher: socket.socket) -> None:
    faulthandler.enable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    del sys.argv[1:]  # The user's modules may read them.
    serve = import_server(library)
    gc.freeze()  # Else each host's first collection would copy all of PyTorch's pages.
    # A request is a socket to answer on, and a file of shared memory.
    while descriptors := socket.recv_fds(launcher, 1, 2)[1]:
        if fork_orphan():
            launcher.close()
            run_host(serve, descriptors)
        for descriptor in descriptors:
            os.close(descriptor)


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    main(sys.argv[1], socket.socket(fileno=int(sys.argv[2])))
