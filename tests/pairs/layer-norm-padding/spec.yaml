LayerNormFwdOp:
  ref_api: torch.nn.functional.layer_norm
  status: implemented
  signature:
    inputs:
      input: {dtype: "float16 | bfloat16 | float32", shape: "[M, N]"}
      weight: {dtype: "same_as(input)", shape: "[N]"}
      bias: {dtype: "same_as(input)", shape: "[N]"}
    outputs:
      output: {dtype: "same_as(input)", shape: "[M, N]"}
    params:
      normalized_shape: {type: "list[int]"}
      eps: {type: float, default: 1.0e-5}
    shape_rules:
      - "N >= 1 and tuple(normalized_shape) == (N,)"
  workloads:
    - {label: narrow, input_shape: [64, 256], normalized_shape: [256], dtypes: [float16]}
    - {label: wide, input_shape: [8, 4096], normalized_shape: [4096], dtypes: [bfloat16]}
  roofline:
    vars:
      work: "7 * product(input.shape)"
      read: "product(input.shape) * elem_bytes + product(weight.shape) * elem_bytes + product(bias.shape) * elem_bytes"
      written: "product(input.shape)"
    flops: "work"
    bytes: "read + written * elem_bytes"
