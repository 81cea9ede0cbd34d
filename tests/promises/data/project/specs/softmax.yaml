# An op that poolcheck has no code for: LibTorch's softmax is found from `ref_api`.
#
#   poolcheck run examples/softmax.yaml --device cpu

SoftmaxFwdOp:
  ref_api: torch.softmax
  family: reduction
  status: implemented
  signature:
    inputs:
      input: {dtype: "float32"}
    outputs:
      output: {dtype: "same_as(input)"}
    params:
      dim: {type: int, default: -1}
    shape_rules:
      - "-max(input.ndim, 1) <= dim < max(input.ndim, 1)"
      - "output.shape == input.shape"
  workloads:
    - {label: attention-scores, input_shape: [8, 128, 128], dtypes: [float32]}
    - {label: class-maps, input_shape: [2, 21, 64, 64], dim: 1, dtypes: [float32]}
  roofline:
    vars:
      count: "product(input.shape)"
    # For each element: a maximum, a subtraction, an exponential, a sum and a division.
    flops: "5 * count"
    bytes: "2 * count * elem_bytes"
  check:
    kernel: softmax.cpp
