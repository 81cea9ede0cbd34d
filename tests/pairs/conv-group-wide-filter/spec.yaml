Conv1dFwdOp:
  ref_api: torch.nn.functional.conv1d
  status: implemented
  signature:
    inputs:
      input: {dtype: "float16 | bfloat16 | float32", shape: "[N, C, L]"}
      weight: {dtype: "same_as(input)", shape: "[F, Cg, K]"}
      bias: {dtype: "same_as(input)", shape: "[F]", optional: true}
    outputs:
      output: {dtype: "same_as(input)", shape: "[N, F, P]"}
    params:
      stride: {type: int, default: 1}
      padding: {type: int, default: 0}
      groups: {type: int, default: 1}
    shape_rules:
      - "stride >= 1 and padding >= 0 and groups >= 1"
      - "C % groups == 0 and F % groups == 0"
      - "Cg == C // groups"
      - "P == (L + 2 * padding - K) // stride + 1"
      - "P >= 1"
  workloads:
    - {label: dense, input_shape: [1, 16, 256], weight_shape: [32, 16, 3], padding: 1, dtypes: [float32]}
    - {label: grouped, input_shape: [2, 32, 64], weight_shape: [32, 8, 3], groups: 4, dtypes: [float16]}
  roofline:
    vars:
      work: "2 * input.shape[0] * weight.shape[0] * ((input.shape[2] + 2 * padding - weight.shape[2]) // stride + 1) * product(weight.shape[1:])"
      read: "product(input.shape) * elem_bytes + product(weight.shape) * elem_bytes + (0 if bias is None else product(bias.shape)) * elem_bytes"
      written: "input.shape[0] * weight.shape[0] * ((input.shape[2] + 2 * padding - weight.shape[2]) // stride + 1)"
    flops: "work"
    bytes: "read + written * elem_bytes"
