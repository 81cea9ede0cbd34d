# An op that LibTorch lacks: both its kernel and its reference are Python functions.
#
#   poolcheck run examples/swiglu.yaml

SwiGluFwdOp:
  ref_api: none
  family: elementwise
  status: implemented
  signature:
    inputs:
      gate: {dtype: "float16 | bfloat16 | float32"}
      up: {dtype: "same_as(gate)"}
    outputs:
      output: {dtype: "same_as(gate)"}
    shape_rules:
      - "up.shape == gate.shape"
      - "output.shape == gate.shape"
  workloads:
    - {label: decode, gate_shape: [4, 11008], up_shape: [4, 11008], dtypes: [float16, bfloat16]}
    - {label: prefill, gate_shape: [64, 4096], up_shape: [64, 4096], dtypes: [bfloat16, float32]}
  roofline:
    vars:
      count: "product(gate.shape)"
    flops: "4 * count"
    bytes: "3 * count * elem_bytes"
  check:
    kernel: swiglu.py
    reference: swiglu.py:reference
