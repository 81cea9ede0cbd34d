CumsumFwdOp:
  ref_api: torch.cumsum
  status: implemented
  signature:
    inputs:
      input: {dtype: "float16 | bfloat16 | float32"}
    outputs:
      output: {dtype: "same_as(input)"}
    params:
      dim: {type: int, default: -1}
    shape_rules:
      - "-input.ndim <= dim < input.ndim"
      - "output.shape == input.shape"
  workloads:
    - {label: rows, input_shape: [16, 1024], dtypes: [float32]}
    - {label: planes, input_shape: [2, 64, 64], dim: 0, dtypes: [float16]}
  roofline:
    vars:
      work: "product(input.shape)"
      read: "product(input.shape) * elem_bytes"
      written: "product(input.shape)"
    flops: "work"
    bytes: "read + written * elem_bytes"
