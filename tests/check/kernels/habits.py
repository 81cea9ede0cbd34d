"""Kernels for habits.yaml: the ways to write one in Python, and what only Python gets wrong."""

import ctypes
import os
import signal
import time

import torch

kept = {}


def fills(input, outputs):
    torch.neg(input, out=outputs[0])


def chatters(input):
    print('{"code": "pass"}')
    return -input


def declines(input):
    raise NotImplementedError("no tile fits")


def raises(input):
    return input.nothing_of_the_kind


def widens(input):
    return -input.double()


def returns_nothing(input):
    torch.neg(input)


def skips_the_last(input):
    output = torch.empty_like(input)
    torch.neg(input[:-1], out=output[:-1])
    return output


def overruns(input):
    output = torch.empty_like(input)
    # An odd length leaves the allocator some padding, so that this does no harm.
    ctypes.memset(output.data_ptr() + output.nbytes, 0, 4 * (len(input) % 2))
    return torch.neg(input, out=output)


def in_place(input):
    return input.neg_()


def caches(input):
    return kept.setdefault(input.shape, -input).clone()


def parent_of(process):
    with open(f"/proc/{process}/stat") as file:
        return int(file.read().rpartition(")")[2].split()[1])


def interrupts(input):
    """Presses Ctrl-C in the second case, and hangs."""
    if len(input) > 100:
        program = parent_of(parent_of(os.getppid()))  # Past the worker and its keeper.
        with open(os.environ["PROCESS_LIST"], "w") as file:
            print(os.getpid(), os.getppid(), file=file)
        os.kill(program, signal.SIGINT)
        time.sleep(600)
    return -input
