# Its kernels really run, and reach their helpers in every way that there is.
Negate:
  ref_api: torch.neg
  family: elementwise
  status: implemented
  signature:
    inputs:
      input: {dtype: "float32"}
    outputs:
      output: {dtype: "same_as(input)"}
    shape_rules:
      - "input.ndim == 1"
      - "input.shape[0] <= 64"
      - "output.shape == input.shape"
  workloads:
    - {label: short, input_shape: [11], dtypes: [float32]}
    - {label: long, input_shape: [19], dtypes: [float32]}
  roofline:
    vars: {length: "input.shape[0]"}
    flops: "length"
    bytes: "2 * length * elem_bytes"
  check: {kernel: ../kernels/negate.cpp}
