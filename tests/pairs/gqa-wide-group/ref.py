def reference(q, k, v):
    k, v = (t.repeat_interleave(q.shape[1] // t.shape[1], 1) for t in (k, v))
    return (q @ k.mT * q.shape[-1] ** -0.5).softmax(-1) @ v
