always: &negate
  ref_api: torch.neg
  status: spec-only
  signature:
    inputs: {input: {dtype: float32, shape: "[N]"}}
    outputs: {output: {dtype: float32, shape: "[N]"}}
  workloads: [{label: short, input_shape: [33], dtypes: [float32]}]
  roofline: {vars: {n: "input.shape[0]"}, flops: n, bytes: "8 * n"}
  check: {kernel: "kernel.py:wrong_first"}
declared: {<<: *negate, check: {kernel: "kernel.py:wrong_first", autotune: declared}}
each_right: {<<: *negate, check: {kernel: "kernel.py:right", autotune: each}}
each_wrong: {<<: *negate, check: {kernel: "kernel.py:wrong_second", autotune: each}}
