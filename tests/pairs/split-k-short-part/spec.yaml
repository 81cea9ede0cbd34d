BlockScaledGemmFwdOp:
  ref_api: none
  status: implemented
  signature:
    inputs:
      x: {dtype: "float16 | bfloat16", shape: "[M, K]"}
      weight: {dtype: int8, shape: "[N, K]"}
      scales: {dtype: float32, shape: "[N, G]"}
    outputs:
      output: {dtype: "same_as(x)", shape: "[M, N]"}
    shape_rules:
      - "K % 32 == 0 and K > 0"
      - "G == K // 16"
  workloads:
    - {label: decode, x_shape: [4, 1024], weight_shape: [64, 1024], scales_shape: [64, 64], dtypes: [float16]}
    - {label: prefill, x_shape: [64, 256], weight_shape: [64, 256], scales_shape: [64, 16], dtypes: [bfloat16]}
  roofline:
    vars:
      work: "2 * product(x.shape) * weight.shape[0]"
      read: "product(x.shape) * elem_bytes + product(weight.shape) * 1 + product(scales.shape) * 4"
      written: "x.shape[0] * weight.shape[0]"
    flops: "work"
    bytes: "read + written * elem_bytes"
  check:
    reference: ref.py:reference
