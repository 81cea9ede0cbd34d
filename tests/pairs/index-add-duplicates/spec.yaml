IndexAddFwdOp:
  ref_api: torch.index_add
  status: implemented
  signature:
    inputs:
      input: {dtype: "float16 | bfloat16 | float32", shape: "[V, D]"}
      index: {dtype: int64, shape: "[T]"}
      source: {dtype: "same_as(input)", shape: "[T, D]"}
    outputs:
      output: {dtype: "same_as(input)", shape: "[V, D]"}
    params:
      dim: {type: int, default: 0}
    shape_rules:
      - "dim == 0"
      - "V >= 1"
  workloads:
    - {label: few, input_shape: [4096, 16], index_shape: [2], source_shape: [2, 16], dtypes: [float32]}
    - {label: one, input_shape: [1024, 64], index_shape: [1], source_shape: [1, 64], dtypes: [float16]}
  roofline:
    vars:
      work: "product(source.shape)"
      read: "product(input.shape) * elem_bytes + product(index.shape) * 8 + product(source.shape) * elem_bytes"
      written: "product(input.shape)"
    flops: "work"
    bytes: "read + written * elem_bytes"
