CrossEntropyFwdOp:
  ref_api: torch.nn.functional.cross_entropy
  status: implemented
  signature:
    inputs:
      input: {dtype: "float16 | bfloat16 | float32", shape: "[T, V]"}
      target: {dtype: int64, shape: "[T]"}
    outputs:
      loss: {dtype: "same_as(input)", shape: "[]"}
    params:
      ignore_index: {type: int, default: -100}
    shape_rules:
      - "V >= 1"
  workloads:
    - {label: small, input_shape: [32, 512], target_shape: [32], dtypes: [float32]}
    - {label: wide, input_shape: [8, 4096], target_shape: [8], dtypes: [bfloat16]}
  roofline:
    vars:
      work: "4 * product(input.shape)"
      read: "product(input.shape) * elem_bytes + product(target.shape) * 8"
      written: "1"
    flops: "work"
    bytes: "read + written * elem_bytes"
