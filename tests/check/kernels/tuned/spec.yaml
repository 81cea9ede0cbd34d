always: &negate
  ref_api: torch.neg
  status: implemented
  signature:
    inputs: {input: {dtype: float32, shape: "[N]"}}
    outputs: {output: {dtype: float32, shape: "[N]"}}
  workloads: [{label: short, input_shape: [33], dtypes: [float32]}]
  roofline: {flops: N, bytes: "8 * N"}
  check: {kernel: "kernel.py:wrong_first"}
declared: {<<: *negate, check: {kernel: "kernel.py:wrong_first", autotune: declared}}
each_right: {<<: *negate, check: {kernel: "kernel.py:right", autotune: each}}
each_wrong: {<<: *negate, check: {kernel: "kernel.py:wrong_second", autotune: each}}
