# Sums of segments, whose offsets come from `check.inputs`.
right: &segments
  ref_api: none
  status: spec-only
  signature:
    inputs:
      input: {dtype: float32, shape: "[N]"}
      offsets: {dtype: int32, shape: "[B + 1]"}
      scale: {dtype: float32, shape: "[B]"}
    outputs: {output: {dtype: float32, shape: "[B]"}}
    shape_rules: ["B >= 1"]
  workloads:
    - {label: eight, input_shape: [200], offsets_shape: [9], scale_shape: [8], dtypes: [float32]}
  roofline: {vars: {n: "input.shape[0]", b: "scale.shape[0]"}, flops: n, bytes: "4 * n + 12 * b + 4"}
  check: &check
    kernel: "inputs.py:right"
    reference: "inputs.py:reference"
    inputs: "inputs.py:prepare"
wrong: {<<: *segments, check: {<<: *check, kernel: "inputs.py:drops_the_last"}}
caches: {<<: *segments, check: {<<: *check, kernel: "inputs.py:caches"}}
returns_too_few: {<<: *segments, check: {<<: *check, inputs: "inputs.py:returns_too_few"}}
returns_int64: {<<: *segments, check: {<<: *check, inputs: "inputs.py:returns_int64"}}
misspelt_inputs: {<<: *segments, check: {<<: *check, inputs: "inputs.py:misspelt"}}
misspelt_reference: {<<: *segments, check: {<<: *check, reference: "inputs.py:misspelt"}}
refusing_reference: {<<: *segments, check: {<<: *check, reference: "inputs.py:refuses"}}
only_nan:
  <<: *segments
  check: {<<: *check, kernel: "inputs.py:gives_nan", reference: "inputs.py:nan_reference"}
