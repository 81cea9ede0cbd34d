def reference(x, weight, scales):
    return x @ (weight * scales.repeat_interleave(16, 1)).T
