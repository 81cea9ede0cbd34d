# References for the norms of TileOPs' parametric manifest that PyTorch does not have as they are.
# docs/tileops.md says how to run it.

extend:
  AdaLayerNormFwdOp:
    check: {reference: references.py:adaptive_layer_norm, family: norm}
  AdaLayerNormZeroFwdOp:
    check: {reference: references.py:gated_adaptive_layer_norm, family: norm}
  FusedAddLayerNormFwdOp:
    check: {reference: references.py:add_layer_norm, family: norm}
  FusedAddRMSNormFwdOp:
    check: {reference: references.py:add_rms_norm, family: norm}
  BatchNormBwdOp:
    signature:
      shape_rules: ["B * C * prod(L) > 0"]   # An empty batch has no statistics.
    check:
      reference: references.py:batch_norm_backward
      family: norm
      independent: [C]
      values: {rstd: {range: [0, 1000]}}   # It is 1 / sqrt(variance + eps), with an eps of at least 1e-6.
  InstanceNormFwdOp:
    ref_api: none
    check:
      reference: references.py:instance_norm
      family: norm
      values: {running_var: positive}
