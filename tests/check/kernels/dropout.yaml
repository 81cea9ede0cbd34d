# Each op is named for its kernel; those that begin with `right` are right.
right: &dropout
  ref_api: none
  status: spec-only
  signature:
    inputs: {x: {dtype: "float32 | bfloat16 | float16", shape: "[M, N]"}}
    params: {p: {type: float, default: 0.25}, seed: {type: int, default: 7}}
    outputs: {y: {dtype: same_as(x), shape: "[M, N]"}}
    shape_rules: ["0 <= p < 1", "seed >= 0"]
  workloads: [{label: rows, x_shape: [256, 1000], dtypes: [bfloat16]}]
  roofline: {vars: {m: "x.shape[0]", n: "x.shape[1]"}, flops: "m * n", bytes: "2 * m * n * elem_bytes"}
  check: &check
    kernel: "dropout.py:right"
    random: {kind: dropout, input: x, output: y, p: p, seed: seed}
scale_is_off: {<<: *dropout, check: {<<: *check, kernel: "dropout.py:scale_is_off"}}
share_is_off: {<<: *dropout, check: {<<: *check, kernel: "dropout.py:share_is_off"}}
same_in_each_row: {<<: *dropout, check: {<<: *check, kernel: "dropout.py:same_in_each_row"}}
same_in_each_block: {<<: *dropout, check: {<<: *check, kernel: "dropout.py:same_in_each_block"}}
ignores_the_seed: {<<: *dropout, check: {<<: *check, kernel: "dropout.py:ignores_the_seed"}}
never_repeats: {<<: *dropout, check: {<<: *check, kernel: "dropout.py:never_repeats"}}

right_with_no_seed:
  <<: *dropout
  ref_api: torch.nn.functional.dropout
  signature:
    inputs: {x: {dtype: "float32 | bfloat16", shape: "[M, N]"}}
    params: {p: {type: float, default: 0.25}, training: {type: bool, default: true}}
    outputs: {y: {dtype: same_as(x), shape: "[M, N]"}}
    shape_rules: ["0 <= p <= 1"]
  check: {kernel: torch, random: {kind: dropout, input: x, output: y, p: p}}

right_with_a_mask: &masked
  <<: *dropout
  roofline: {vars: {n: "product(x.shape)"}, flops: n, bytes: "n * (2 * elem_bytes + 1)"}
  signature:
    inputs: {x: {dtype: "float32 | bfloat16", shape: "[M, N]"}}
    params: {p: {type: float, default: 0.25}, seed: {type: int, default: 7}}
    outputs: {y: {dtype: same_as(x), shape: "[M, N]"}, mask: {dtype: bool, shape: "[M, N]"}}
    shape_rules: ["0 <= p < 1", "seed >= 0"]
  check: &with_mask
    kernel: "dropout.py:with_mask"
    random: {kind: dropout, input: x, output: y, p: p, seed: seed, mask: mask}
another_mask: {<<: *masked, check: {<<: *with_mask, kernel: "dropout.py:another_mask"}}
