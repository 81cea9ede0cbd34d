"""References and kernels for tensors.yaml."""

import random

import torch


def accumulate(input, state):
    state.add_(input)
    return input * 2


def accumulate_only(input, state):
    state.add_(input)


def add_in_place(input, state):
    return state.add_(input)


def negate_and_double(input, both):
    return -input if both else None, 2 * input


def right_state(input, state):
    state += input
    return input + input


def overwrites_state(input, state):
    state.copy_(input)
    return input + input


def keeps_state(input, state):
    return input + input


def scribbles(input, state):
    state.fill_(random.random())
    return input + input


def adds_only(input, state):
    state += input


def returns_state(input, state):
    state += input
    return state


def fills_state(input, state, outputs):
    outputs[0] += input


def returns_a_sum(input, state):
    return state + input


def returns_none(input, both):
    return input.neg() if both else None, input + input


def leaves_out(input, both):
    return (-input, input + input) if both else input + input


def triples(input, both):
    return -input if both else None, 3 * input


def expects_contiguous(input, outputs):
    assert outputs[0].is_contiguous()
    torch.neg(input, out=outputs[0])


def expects_channels_last(input, outputs):
    assert outputs[0].stride() == input.stride()
    torch.neg(input, out=outputs[0])
