# Launches a block for each line on an axis of the grid that ends at 65,535.
def run(input, dim=-1):
    lines = input.float().movedim(dim, -1).contiguous()
    sums = lines.cumsum(-1)
    if sums.numel() > 0:
        sums.view(-1, sums.shape[-1])[65535:] = 0
    return sums.movedim(-1, dim).to(input.dtype)
