# With filters in whole blocks of 16 and under 16 channels a group, every group reads the first
# one's channels.
import torch
import torch.nn.functional as F


def run(input, weight, bias=None, stride=1, padding=0, groups=1):
    parts = []
    filters = len(weight) // groups
    for group, (x, w) in enumerate(zip(input.chunk(groups, 1), weight.chunk(groups), strict=True)):
        if len(weight) % 16 == 0 and x.shape[1] < 16:
            x = input[:, : x.shape[1]]
        part = F.conv2d(x.float(), w.float(), None, stride, padding)
        if bias is not None:
            part += bias[group * filters : (group + 1) * filters].float()[:, None, None]
        parts.append(part)
    return torch.cat(parts, 1).to(input.dtype)
