"""Negation with autotuned configurations, of which some are wrong."""

from triton.runtime.autotuner import Autotuner, OutOfResources


def negate(input, config):
    if config == "too large":
        raise OutOfResources
    return -input if config == "right" else input.clone()


def tuned(*configs):
    tuner = Autotuner(negate, list(configs))
    return lambda input: tuner.run(input)


right = tuned("pruned", "too large", "right", "right")
wrong_first = tuned("wrong", "right")
wrong_second = tuned("right", "wrong", "right")
