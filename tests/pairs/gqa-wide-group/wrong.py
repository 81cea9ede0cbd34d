# Cuts all query heads into tiles of 16 and gives a tile one key head, so a tile crosses from one
# group to the next where a group has over 16 heads and is no whole number of tiles.
import torch

TILE = 16


def run(q, k, v):
    ratio = q.shape[1] // k.shape[1]
    tile = min(ratio, TILE)
    group = torch.arange(q.shape[1]) // tile * tile // ratio
    scores = q.float() @ k[:, group].float().mT * q.shape[-1] ** -0.5
    return (scores.softmax(-1) @ v[:, group].float()).to(q.dtype)
