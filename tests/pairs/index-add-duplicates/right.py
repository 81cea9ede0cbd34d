def run(input, index, source, dim=0):
    total = input.float().clone()
    total.index_put_((index,), source.float(), accumulate=True)
    return total.to(input.dtype)
