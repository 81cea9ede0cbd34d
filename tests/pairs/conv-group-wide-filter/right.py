import torch
import torch.nn.functional as F


def run(input, weight, bias=None, stride=1, padding=0, groups=1):
    parts = []
    filters = len(weight) // groups
    for group, (x, w) in enumerate(zip(input.chunk(groups, 1), weight.chunk(groups), strict=True)):
        part = F.conv1d(x.float(), w.float(), None, stride, padding)
        if bias is not None:
            part += bias[group * filters : (group + 1) * filters].float()[:, None]
        parts.append(part)
    return torch.cat(parts, 1).to(input.dtype)
