"""The kernel and the reference of swiglu.yaml."""

import torch


def run(gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    """Rounding the activation to 16 bits before the product would lose too much."""
    return (torch.nn.functional.silu(gate.float()) * up.float()).to(gate.dtype)


def reference(gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    """The plain formula: called in float64 for the answer, and in float32 for the bound."""
    return gate / (1 + torch.exp(-gate)) * up
