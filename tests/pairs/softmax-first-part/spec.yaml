SoftmaxFwdOp:
  ref_api: torch.softmax
  status: implemented
  signature:
    inputs:
      input: {dtype: "float16 | bfloat16 | float32"}
    outputs:
      output: {dtype: "same_as(input)"}
    params:
      dim: {type: int, default: -1}
    shape_rules:
      - "input.ndim >= 1"
      - "-input.ndim <= dim < input.ndim"
      - "output.shape == input.shape"
  workloads:
    - {label: classes, input_shape: [32, 1000], dtypes: [float32, float16]}
    - {label: vocabulary, input_shape: [4, 8192], dtypes: [bfloat16]}
  roofline:
    vars:
      n: "product(input.shape)"
    flops: "5 * n"
    bytes: "2 * n * elem_bytes"
