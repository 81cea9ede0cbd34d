Conv2dFwdOp:
  ref_api: torch.nn.functional.conv2d
  status: implemented
  signature:
    inputs:
      input: {dtype: "float16 | bfloat16 | float32", shape: "[N, C, H, W]"}
      weight: {dtype: "same_as(input)", shape: "[F, Cg, R, S]"}
      bias: {dtype: "same_as(input)", shape: "[F]", optional: true}
    outputs:
      output: {dtype: "same_as(input)", shape: "[N, F, P, Q]"}
    params:
      stride: {type: int, default: 1}
      padding: {type: int, default: 0}
      groups: {type: int, default: 1}
    shape_rules:
      - "stride >= 1 and padding >= 0 and groups >= 1"
      - "C % groups == 0 and F % groups == 0"
      - "Cg == C // groups"
      - "P == (H + 2 * padding - R) // stride + 1"
      - "Q == (W + 2 * padding - S) // stride + 1"
      - "P >= 1 and Q >= 1"
  workloads:
    - {label: same, input_shape: [1, 16, 16, 16], weight_shape: [32, 16, 3, 3], bias_shape: [32], padding: 1, dtypes: [float32]}
    - {label: pointwise, input_shape: [2, 32, 8, 8], weight_shape: [16, 32, 1, 1], dtypes: [float16]}
  roofline:
    vars:
      work: "2 * input.shape[0] * weight.shape[0] * product((input.shape[a] + 2 * padding - weight.shape[a]) // stride + 1 for a in (2, 3)) * product(weight.shape[1:])"
      read: "product(input.shape) * elem_bytes + product(weight.shape) * elem_bytes + (0 if bias is None else product(bias.shape)) * elem_bytes"
      written: "input.shape[0] * weight.shape[0] * product((input.shape[a] + 2 * padding - weight.shape[a]) // stride + 1 for a in (2, 3))"
    flops: "work"
    bytes: "read + written * elem_bytes"
