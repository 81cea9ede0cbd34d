# What TileOPs' manifest at commit 52dbc086 leaves unsaid, for the ops that name a `ref_api`.
# docs/tileops.md says how to run it.

x-attention: &attention
  reference: references.py:attention
  family: attention
x-attention-backward: &attention-backward
  <<: *attention
  reference: references.py:attention_backward
  inputs: references.py:with_saved_tensors
  deterministic: false   # The gradient of q is summed with atomics.

extend:
  # PyTorch's attention puts the heads before the positions, and has no public backward function.
  MultiHeadAttentionFwdOp:
    ref_api: none
    check: {<<: *attention, independent: [B, H]}
  GroupedQueryAttentionFwdOp:
    ref_api: none
    check: {<<: *attention, independent: [B, H, H_kv]}
  MultiHeadAttentionBwdOp:
    ref_api: none
    check: {<<: *attention-backward, independent: [B, H]}
  GroupedQueryAttentionBwdOp:
    ref_api: none
    check: {<<: *attention-backward, independent: [B, H_kv, H]}

  # torch.topk takes no range. These bounds leave at least `topk` keys in each one.
  TopkSelectorFwdOp:
    ref_api: none
    check:
      reference: references.py:topk_in_ranges
      family: selection
      independent: [batch, seq_len]
      values:
        starts: {range: [0, (seq_len_kv - topk) // 2]}
        ends: {range: [(seq_len_kv + topk) // 2, seq_len_kv]}

  # The rules for the output's sizes lack parentheses, so they define nothing.
  Conv1dFwdOp:
    remove_rules: [L_out ==]
    signature:
      shape_rules:
        - "span == 1 + (kW - 1) * _d"
        - "margin == (span - 1 if _p == 'same' else 0 if _p == 'valid' else _p * 2)"
        - "L_out == 1 + (L_in + margin - span) // _s"
        - "min(L_out, kW, _s, _d, groups) > 0 and margin >= 0"
  Conv2dFwdOp:
    remove_rules: [out_H ==, out_W ==]
    signature:
      shape_rules:
        - &span-h "span_h == 1 + (kH - 1) * _d_h"
        - &span-w "span_w == 1 + (kW - 1) * _d_w"
        - &margin-h "margin_h == (span_h - 1 if _p_h == 'same' else 0 if _p_h == 'valid' else _p_h * 2)"
        - &margin-w "margin_w == (span_w - 1 if _p_w == 'same' else 0 if _p_w == 'valid' else _p_w * 2)"
        - &out-h "out_H == 1 + (H + margin_h - span_h) // _s_h"
        - &out-w "out_W == 1 + (W + margin_w - span_w) // _s_w"
        - &legal-h "min(out_H, kH, _s_h, _d_h, groups) > 0 and margin_h >= 0"
        - &legal-w "min(out_W, kW, _s_w, _d_w) > 0 and margin_w >= 0"
  Conv3dFwdOp:
    remove_rules: [out_D ==, out_H ==, out_W ==]
    signature:
      shape_rules:
        - "span_d == 1 + (kD - 1) * _d_d"
        - "margin_d == (span_d - 1 if _p_d == 'same' else 0 if _p_d == 'valid' else _p_d * 2)"
        - "out_D == 1 + (D + margin_d - span_d) // _s_d"
        - "min(out_D, kD, _s_d, _d_d) > 0 and margin_d >= 0"
        - *span-h
        - *span-w
        - *margin-h
        - *margin-w
        - *out-h
        - *out-w
        - *legal-h
        - *legal-w

  # torch.matmul has no flags that transpose. No rule says that the operands are matrices that fit.
  GemmFwdOp:
    ref_api: none
    signature:
      shape_rules:
        - "not trans_a or a.shape == (K, M)"
        - "trans_a or a.shape == (M, K)"
        - "not trans_b or b.shape == (N, K)"
        - "trans_b or b.shape == (K, N)"
    check: {reference: references.py:gemm, family: matmul}

  # torch._scaled_mm takes b as [K, N], and these scales of blocks in another layout.
  GemmFp8FwdOp:
    ref_api: none
    check:
      reference: references.py:scaled_gemm
      family: matmul
      values: {scale_a: positive, scale_b: positive}

  BatchNormFwdOp:
    signature:
      inputs:
        running_mean: {mutated: training}
        running_var: {mutated: training}
  BatchNormBwdOp:
    ref_api: none
    signature:
      shape_rules: ["x.numel() > 0"]   # An empty batch has no statistics.
    check:
      reference: references.py:batch_norm_backward
      family: norm
      values: {rstd: {range: [0, 1000]}}   # It is 1 / sqrt(variance + eps), with an eps of at least 1e-6.

  InstanceNormFwdOp:
    ref_api: none
    signature:
      shape_rules: ["use_input_stats or running_mean is not None"]
    check:
      reference: references.py:instance_norm
      family: norm
      values: {running_var: positive}
    # These rows pass running statistics, which the rules allow only with this param.
    rows:
      image: &from-running-statistics {use_input_stats: false}
      wider-channel: *from-running-statistics
      tail-spatial: *from-running-statistics

  # PyTorch's dropout takes no seed. Nothing gives the output a shape.
  DropoutFwdOp:
    ref_api: none
    signature:
      outputs: {output: {shape: same_as(input)}}
    check:
      reference: references.py:dropout
      random: {kind: dropout, input: input, output: output, p: p, seed: seed}
