GroupNormFwdOp:
  ref_api: torch.nn.functional.group_norm
  status: implemented
  signature:
    inputs:
      input: {dtype: "float16 | bfloat16 | float32", shape: "[N, C, L]"}
    outputs:
      output: {dtype: "same_as(input)", shape: "[N, C, L]"}
    params:
      num_groups: {type: int}
      eps: {type: float, default: 1.0e-5}
    shape_rules:
      - "num_groups >= 1 and C % num_groups == 0"
      - "C * L > num_groups"
  workloads:
    - {label: image, input_shape: [2, 64, 256], num_groups: 8, dtypes: [float32]}
    - {label: narrow, input_shape: [4, 32, 64], num_groups: 8, dtypes: [float16]}
  roofline:
    vars:
      work: "5 * product(input.shape)"
      read: "product(input.shape) * elem_bytes"
      written: "product(input.shape)"
    flops: "work"
    bytes: "read + written * elem_bytes"
