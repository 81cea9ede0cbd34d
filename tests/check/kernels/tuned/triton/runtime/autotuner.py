"""A stand-in for Triton's autotuner, with the members that the host uses. It needs no GPU."""


class OutOfResources(Exception):
    pass


class Autotuner:
    """It finds the last configuration to be the fastest."""

    def __init__(self, function, configs):
        self.function, self.configs, self.arg_names = function, configs, ["input"]

    def prune_configs(self, kwargs):
        return [config for config in self.configs if config != "pruned"]

    def run(self, *args, **kwargs):
        return self.function(*args, config=self.configs[-1], **kwargs)
