# With specs/ and other_families.yaml, every key that a spec could have.
ScaleFwdOp:
  ref_api: torch.mul
  family: elementwise
  source: {kernel: scale.py}
  torch_compile_fullgraph: true
  status: spec-only
  signature:
    inputs:
      input: {dtype: "float16 | float32", shape: "[N, C, H, W]", layout: channels_last, note: Images.,
              constraints: {C: "64 | 128", H: even, W: power_of_2, N: positive}}
      other: {dtype: "same_as(input)", shape: "same_as(input)"}
    outputs:
      output: {dtype: "promote_int_to_float(input)", shape: "same_as(input)"}
  workloads:
    - {label: images, input_shape: [2, 64, 4, 8], dtypes: [float16], memory_format: contiguous}
  roofline:
    vars: {size: "product(input.shape)"}
    flops: "size"
    bytes: "3 * size * elem_bytes"
  check:
    kernel: torch
    sources: [convention.py]
    tolerance: {rtol: 0.001, atol: 0.0001}
    flop_band: [0.9, 1.5]
    flops_reason: A reason.
    bytes_reason: Another.
    layouts: [channels_last]
    alignment: vector
    deliberate:
      - {when: "input.shape[0] > 8", reason: A third.}
ScaleAgainFwdOp:
  variant_of: ScaleFwdOp
  ref_api: torch.Tensor.mul_
  family: elementwise
  status: spec-only
  signature:
    inputs:
      input: {dtype: float32, mutated: true}
      other: {dtype: float32, shape: "[]"}
    outputs:
      input: {dtype: float32}
  workloads:
    - {label: row, input_shape: [9], dtypes: [float32]}
  roofline: {vars: {size: "product(input.shape)"}, flops: "size", bytes: "8 * size + 4"}
