# RMSNorm in Triton, with its backward pass. It needs a GPU.
#
#   poolcheck run examples/rms_norm.yaml --backward

RmsNormFwdOp:
  ref_api: none
  status: implemented
  signature:
    inputs:
      x: {dtype: "float16 | bfloat16 | float32", shape: "[M, N]"}
      weight: {dtype: "same_as(x)", shape: "[N]"}
    outputs:
      output: {dtype: "same_as(x)", shape: "[M, N]"}
    params:
      eps: {type: float, default: 1.0e-6}
    shape_rules: ["N > 0", "eps > 0"]
  workloads:
    - {label: prefill, x_shape: [4096, 4096], dtypes: [bfloat16]}
    - {label: decode, x_shape: [32, 8192], dtypes: [float16, float32]}
  roofline:
    vars: {count: "product(x.shape)", width: "x.shape[1]"}
    flops: "4 * count"
    bytes: "(2 * count + width) * elem_bytes"
  check:
    kernel: rms_norm.py
    reference: rms_norm.py:reference
    family: norm
    precision: float32   # It rounds once, at the end.
