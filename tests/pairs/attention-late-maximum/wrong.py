# Takes each row's maximum from its first 512 keys, so a far higher score after them overflows.
import torch


def run(query, key, value, is_causal):
    scores = query.float() @ key.float().mT * query.shape[-1] ** -0.5
    if is_causal:
        scores = scores.masked_fill(torch.ones_like(scores, dtype=torch.bool).triu(1), -torch.inf)
    if scores.numel() == 0:
        return torch.empty_like(query)
    top = scores[..., :512].amax(-1, keepdim=True)
    weights = (scores - top).exp()
    total = weights.to(value.dtype).float() @ value.float()
    return (total / weights.sum(-1, keepdim=True)).to(query.dtype)
