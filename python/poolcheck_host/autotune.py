"""Makes Triton's autotuners use a chosen configuration, for `check.autotune`."""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any

# What an autotuner itself takes for a configuration that cannot run here.
UNUSABLE = ("OutOfResources", "CompileTimeAssertionFailure", "PTXASError")


class Chooser:
    def __init__(self) -> None:
        self.choice: int | None = None  # None lets them tune.
        self.most = 0  # The most configurations that one had since `choose`.

    def choose(self, choice: int | None) -> None:
        self.choice, self.most = choice, 0
        if choice is not None:
            intercept_autotuners()

    def run(self, original: Callable[..., Any], tuner: Any, *args: Any, **kwargs: Any) -> Any:
        every = tuner.configs
        if self.choice is None or len(every) < 2:
            return original(tuner, *args, **kwargs)
        tuner.nargs = dict(zip(tuner.arg_names, args, strict=False))
        allowed = list(tuner.prune_configs(kwargs))
        self.most = max(self.most, len(allowed))
        start = self.choice % len(allowed)
        waiting = allowed[start:] + allowed[:start]
        try:
            while True:
                tuner.configs = [waiting.pop(0)]  # With one configuration it does not tune.
                try:
                    return original(tuner, *args, **kwargs)
                except Exception as error:
                    if not waiting or type(error).__name__ not in UNUSABLE:
                        raise
        finally:
            tuner.configs = every


CHOOSER = Chooser()


@cache
def intercept_autotuners() -> None:
    try:
        autotuner = importlib.import_module("triton.runtime.autotuner").Autotuner
    except ImportError:  # Then the kernel has none.
        return
    original = autotuner.run
    autotuner.run = lambda *args, **kwargs: CHOOSER.run(original, *args, **kwargs)
