# The op of bench/noise.py.
Negate:
  ref_api: torch.neg
  status: spec-only
  signature:
    inputs:
      input: {dtype: float32, shape: "[N]"}
    outputs:
      output: {dtype: float32, shape: "[N]"}
    shape_rules: ["N % 1024 == 0"]
  workloads:
    - {label: stream, input_shape: [33554432], dtypes: [float32]}
  roofline: {vars: {count: "input.shape[0]"}, flops: "count", bytes: "8 * count"}
