SelfAttentionFwdOp:
  ref_api: torch.nn.functional.scaled_dot_product_attention
  status: implemented
  signature:
    inputs:
      query: {dtype: bfloat16, shape: "[B, H, S, D]", constraints: {D: "32 | 64"}}
      key: {dtype: "same_as(query)", shape: "[B, H, S, D]"}
      value: {dtype: "same_as(query)", shape: "[B, H, S, D]"}
    outputs:
      output: {dtype: "same_as(query)", shape: "[B, H, S, D]"}
    params:
      is_causal: {type: bool, default: true}
  workloads:
    - {label: short, query_shape: [2, 2, 128, 64], dtypes: [bfloat16]}
    - {label: prefill, query_shape: [1, 2, 256, 32], dtypes: [bfloat16]}
  roofline:
    vars:
      n: "product(query.shape)"
      keys: "key.shape[2]"
    flops: "4 * n * keys"
    bytes: "4 * n * elem_bytes"
