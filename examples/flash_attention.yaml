# Causal flash attention in Triton, held against a plain Python reference. It needs a GPU.
#
#   poolcheck run examples/flash_attention.yaml

CausalAttentionFwdOp:
  ref_api: none
  status: implemented
  signature:
    inputs:
      q: {dtype: "float16 | bfloat16", shape: "[B, H, S, D]", constraints: {D: "64 | 128"}}
      k: {dtype: "same_as(q)", shape: "[B, H, S, D]"}
      v: {dtype: "same_as(q)", shape: "[B, H, S, D]"}
    outputs:
      output: {dtype: "same_as(q)", shape: "[B, H, S, D]"}
  workloads:
    - {label: prefill, q_shape: [1, 16, 2048, 128], dtypes: [bfloat16]}
    - {label: batch, q_shape: [8, 12, 512, 64], dtypes: [float16]}
  roofline:
    vars: {count: "product(q.shape)", length: "q.shape[2]"}
    flops: "2 * count * (length + 1)"
    bytes: "4 * count * elem_bytes"
  check:
    kernel: flash_attention.py
    reference: flash_attention.py:reference
    family: attention
    independent: [B, H]   # So that a long sequence is judged a few heads at a time.
    precision: mixed      # Only the weights are rounded, before the second product.
