"""A kernel's backward pass as the call under test. Its forward pass is not measured."""

from typing import Any

import torch

from poolcheck_host.faults import Fault
from poolcheck_host.function import as_list
from poolcheck_host.trial import PcCall, Trial


class BackwardTrial(Trial):
    """See protocol::Backward for the meaning of the inputs and outputs."""

    def prepare(self, call: PcCall) -> None:
        super().prepare(call)
        if self.fills_outputs:
            raise Fault("kernel-error", "--backward needs a kernel that returns its outputs")
        backward = self.options["backward"]
        count = len(backward["call"]["inputs"])
        self.leaves = [self.inputs[index].requires_grad_() for index in backward["inputs"]]
        # Autograd lets nothing write to a leaf.
        inputs = [
            tensor.clone() if index in backward["mutated"] else tensor
            for index, tensor in enumerate(self.inputs[:count])
        ]
        with torch.enable_grad():
            returned = as_list(self.function(backward["call"], inputs))
        if len(returned) < len(backward["present"]):
            given = iter(returned)
            returned = [next(given, None) if present else None for present in backward["present"]]

        self.roots, self.gradients, self.detached = [], [], []
        for index, gradient in zip(backward["outputs"], self.inputs[count:], strict=True):
            if getattr(returned[index], "requires_grad", False):
                self.roots.append(returned[index])
                self.gradients.append(gradient)
            else:
                self.detached.append(index)

    def call_function(self) -> Any:
        roots, self.roots = self.roots, []
        if not roots and not self.has_empty_input():
            remedy = "wrap the kernel in a torch.autograd.Function"
            raise Fault(
                "kernel-error", f"no output of the kernel has a gradient function: {remedy}"
            )
        if not roots:
            return [None] * len(self.leaves)
        return list(torch.autograd.grad(roots, self.leaves, self.gradients, allow_unused=True))

    def has_empty_input(self) -> bool:
        """A kernel may then return early, with no graph."""
        return any(tensor is not None and tensor.numel() == 0 for tensor in self.inputs)

    def collect(self) -> None:
        for place, output in enumerate(self.outputs):
            if self.returned[place] is not None:
                self.returned[place] = self.returned[place].to_dense()
            elif self.has_empty_input() or self.function.eager:
                self.returned[place] = torch.zeros_like(output)
            else:
                name = self.described_outputs[place]["name"]
                remedy = f"if it has none, add `rules: {{{name}: ignore}}` under `check:`"
                raise Fault("malformed-output", f"the backward pass gives no `{name}`; {remedy}")
        super().collect()

    def audit(self) -> None:
        """Autograd's calls pass the fences by."""
