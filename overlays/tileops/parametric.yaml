# References for the norms of TileOPs' parametric manifest that name no `ref_api`.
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
    check:
      reference: references.py:batch_norm_backward
      family: norm
      values: {rstd: positive}
