def reference(x, weight, scales):
    return x @ (weight * scales.repeat_interleave(128, 1)).T
