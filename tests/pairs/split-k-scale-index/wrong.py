# Counts the scale groups from the start of each part of K, so later parts get the first part's
# scales.
import torch

GROUP = 128


def run(x, weight, scales):
    k = x.shape[1]
    # Few rows leave the processors idle, so a long K is split among them.
    step = 1024 if len(x) <= 8 else k
    total = torch.zeros(len(x), len(weight))
    for start in range(0, k, step):
        end = min(start + step, k)
        group = torch.arange(end - start) // GROUP
        total += x[:, start:end].float() @ (weight[:, start:end].float() * scales[:, group]).T
    return total.to(x.dtype)
