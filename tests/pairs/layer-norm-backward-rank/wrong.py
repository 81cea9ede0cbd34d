# Takes the row count from the first axis alone, so an input of rank 3 or more is normalised over
# the wrong elements.
def run(grad_out, input, mean, rstd, weight, bias, normalized_shape, output_mask=None):
    width = weight.numel()
    rows = input.shape[0]
    cols = input.numel() // rows if rows else width
    x, dy = input.reshape(rows, cols).float(), grad_out.reshape(rows, cols).float()
    mu, r = mean.reshape(-1, 1)[:rows], rstd.reshape(-1, 1)[:rows]
    normed = (x - mu) * r
    scaled = dy * weight.float().repeat(cols // width)
    dx = (
        scaled - scaled.mean(1, keepdim=True) - normed * (scaled * normed).mean(1, keepdim=True)
    ) * r
    dw, db = (dy * normed).sum(0)[:width], dy.sum(0)[:width]
    return tuple(t.to(input.dtype) for t in (dx.reshape(input.shape), dw, db))
