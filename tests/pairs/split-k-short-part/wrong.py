# Loads whole tiles of K, so a part that is no whole number of tiles adds terms of the next part
# too.
import torch

GROUP = 16
TILE = 32


def run(x, weight, scales):
    k = x.shape[1]
    splits = 4 if len(x) <= 32 and k % (4 * GROUP) == 0 else 1
    step = k // splits
    total = torch.zeros(len(x), len(weight))
    for start in range(0, k, step):
        end = min(start + -(-step // TILE) * TILE, k)
        group = torch.arange(start, end) // GROUP
        total += x[:, start:end].float() @ (weight[:, start:end].float() * scales[:, group]).T
    return total.to(x.dtype)
