def run(input, dim=-1):
    lines = input.float().movedim(dim, -1).contiguous()
    sums = lines.cumsum(-1)
    return sums.movedim(-1, dim).to(input.dtype)
