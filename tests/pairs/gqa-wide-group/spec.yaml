GqaFwdOp:
  ref_api: none
  status: implemented
  signature:
    inputs:
      q: {dtype: "float16 | bfloat16", shape: "[B, H, S, D]", constraints: {D: "32 | 64"}}
      k: {dtype: "same_as(q)", shape: "[B, G, S, D]"}
      v: {dtype: "same_as(q)", shape: "[B, G, S, D]"}
    outputs:
      output: {dtype: "same_as(q)", shape: "[B, H, S, D]"}
    shape_rules:
      - "H % G == 0"
  workloads:
    - {label: four-to-one, q_shape: [1, 8, 64, 64], kv_shape: [1, 2, 64, 64], dtypes: [float16]}
    - {label: one-to-one, q_shape: [2, 4, 32, 32], kv_shape: [2, 4, 32, 32], dtypes: [bfloat16]}
  roofline:
    vars:
      work: "4 * product(q.shape) * k.shape[2]"
      read: "product(q.shape) * elem_bytes + product(k.shape) * elem_bytes + product(v.shape) * elem_bytes"
      written: "product(q.shape)"
    flops: "work"
    bytes: "read + written * elem_bytes"
  check:
    reference: ref.py:reference
