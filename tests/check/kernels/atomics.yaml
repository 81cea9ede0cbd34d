# A sum of each row, in parts that arrive in any order. Each op is named for its kernel.
shuffled: &sum
  ref_api: none
  status: spec-only
  signature:
    inputs: {input: {dtype: float32, shape: "[M, N]"}}
    outputs: {output: {dtype: float32, shape: "[M]"}}
  workloads: [{label: rows, input_shape: [32, 256], dtypes: [float32]}]
  roofline: {vars: {m: "input.shape[0]", n: "input.shape[1]"}, flops: "m * n", bytes: "4 * m * n + 4 * m"}
  check: &free {kernel: "atomics.py:shuffled", reference: "atomics.py:reference", deterministic: false}
drops_a_part: {<<: *sum, check: {<<: *free, kernel: "atomics.py:drops_a_part"}}
races_late: {<<: *sum, check: {<<: *free, kernel: "atomics.py:races_late"}}
wrong_at_first: {<<: *sum, check: {<<: *free, kernel: "atomics.py:wrong_at_first"}}
skips_a_row: {<<: *sum, check: {<<: *free, kernel: "atomics.py:skips_a_row"}}
undeclared: {<<: *sum, check: {<<: *free, deterministic: true}}
undeclared_and_wrong:
  <<: *sum
  check: {<<: *free, kernel: "atomics.py:drops_a_part", deterministic: true}
