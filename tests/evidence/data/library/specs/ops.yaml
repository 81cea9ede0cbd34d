# The kernels are only fingerprinted, never run. ../../format-1 holds evidence of these very files.
Max:
  ref_api: torch.maximum
  family: elementwise
  status: implemented
  signature: &signature
    inputs:
      input: {dtype: "float16 | float32"}
      other: {dtype: "same_as(input)"}
    outputs:
      output: {dtype: "same_as(input)"}
    shape_rules:
      - "other.shape == input.shape"
      - "output.shape == input.shape"
  workloads:
    - {label: square, input_shape: [64, 64], other_shape: [64, 64], dtypes: [float16, float32]}
    - {label: row, input_shape: [1, 999], other_shape: [1, 999], dtypes: [float16]}
  roofline:
    vars: {size: "product(input.shape)"}
    flops: "size"
    bytes: "3 * size * elem_bytes"
  check: {kernel: ../kernels/max.cu, flop_band: [0.5, 2]}

Min:
  ref_api: torch.minimum
  family: elementwise
  status: implemented
  signature: *signature
  workloads: &workloads
    - {label: small, input_shape: [4, 4], other_shape: [4, 4], dtypes: [float32]}
    - {label: large, input_shape: [32, 32], other_shape: [32, 32], dtypes: [float32]}
  roofline: &roofline
    vars: {size: "product(other.shape)"}
    flops: "size"
    bytes: "3 * size * elem_bytes"
  check: {kernel: "../kernels/min.py:smaller", sources: [../kernels/tables]}

Next:
  ref_api: torch.nextafter
  family: elementwise
  status: spec-only
  signature: *signature
  workloads: *workloads
  roofline: *roofline
