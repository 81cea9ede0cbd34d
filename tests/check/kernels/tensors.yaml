# Tensors that are written, in place or absent. Each op is named for its kernel; those that begin
# with `right` are right.
right_state: &state
  ref_api: none
  status: spec-only
  signature:
    inputs:
      input: {dtype: float32, shape: "[N]"}
      state: {dtype: float32, shape: "[N]", mutated: true}
    outputs: {output: {dtype: float32, shape: "[N]"}}
  workloads:
    - {label: dense, input_shape: [256], state_shape: [256], dtypes: [float32]}
    - {label: gaps, input_shape: [33], state_shape: [33], state_strides: [3], dtypes: [float32]}
  roofline: {vars: {n: "input.shape[0]"}, flops: "2 * n", bytes: "16 * n"}
  check: {kernel: "tensors.py:right_state", reference: "tensors.py:accumulate"}
overwrites_state:
  <<: *state
  check: {kernel: "tensors.py:overwrites_state", reference: "tensors.py:accumulate"}
keeps_state:
  <<: *state
  check: {kernel: "tensors.py:keeps_state", reference: "tensors.py:accumulate"}
right_workspace:
  <<: *state
  check: {kernel: "tensors.py:scribbles", reference: "tensors.py:accumulate", rules: {state: ignore}}

right_with_no_output: &no_output
  <<: *state
  roofline: {vars: {n: "input.shape[0]"}, flops: n, bytes: "12 * n"}
  signature:
    inputs:
      input: {dtype: float32, shape: "[N]"}
      state: {dtype: float32, shape: "[N]", mutated: true}
    outputs: {}
  check: {kernel: "tensors.py:adds_only", reference: "tensors.py:accumulate_only"}
does_nothing:
  <<: *no_output
  check: {kernel: "tensors.py:keeps_state", reference: "tensors.py:accumulate_only"}

right_returned: &in_place
  <<: *state
  roofline: {vars: {n: "input.shape[0]"}, flops: n, bytes: "12 * n"}
  signature:
    inputs:
      input: {dtype: float32, shape: "[N]"}
      state: {dtype: float32, shape: "[N]", mutated: true}
    outputs: {state: {dtype: float32, shape: "[N]"}}
  check: {kernel: "tensors.py:returns_state", reference: "tensors.py:add_in_place"}
right_unreturned:
  <<: *in_place
  check: {kernel: "tensors.py:adds_only", reference: "tensors.py:add_in_place"}
right_filled:
  <<: *in_place
  check: {kernel: "tensors.py:fills_state", reference: "tensors.py:add_in_place"}
right_native:
  <<: *in_place
  check: {kernel: "tensors.cpp:add_in_place", reference: "tensors.py:add_in_place"}
right_eager:
  <<: *in_place
  check: {kernel: torch, reference: "tensors.py:add_in_place"}
out_of_place:
  <<: *in_place
  check: {kernel: "tensors.py:returns_a_sum", reference: "tensors.py:add_in_place"}

right_absent: &absent
  ref_api: none
  status: spec-only
  signature:
    inputs: {input: {dtype: float32, shape: "[N]"}}
    params: {both: {type: bool, default: false}}
    outputs:
      negated: {dtype: float32, shape: "[N]", present: both}
      doubled: {dtype: float32, shape: "[N]"}
  workloads:
    - {label: one, input_shape: [33], both: false, dtypes: [float32]}
    - {label: two, input_shape: [33], both: true, dtypes: [float32]}
  roofline: {vars: {n: "input.shape[0]"}, flops: n, bytes: "(12 if both else 8) * n"}
  check: {kernel: "tensors.py:returns_none", reference: "tensors.py:negate_and_double"}
right_left_out:
  <<: *absent
  check: {kernel: "tensors.py:leaves_out", reference: "tensors.py:negate_and_double"}
right_absent_native:
  <<: *absent
  check: {kernel: "tensors.cpp:negate_and_double", reference: "tensors.py:negate_and_double"}
wrong_after_absent:
  <<: *absent
  check: {kernel: "tensors.py:triples", reference: "tensors.py:negate_and_double"}

# These strides are those of channels-last, and here they mean a transposed matrix.
right_contiguous: &layout
  ref_api: torch.neg
  status: spec-only
  signature:
    inputs: {input: {dtype: float32, shape: "[B, M, K]"}}
    outputs: {output: {dtype: float32, shape: "[B, M, K]"}}
  workloads:
    - {label: transposed, input_shape: [2, 3, 4], input_strides: [12, 1, 3], dtypes: [float32]}
  roofline: {vars: {b: "input.shape[0]", m: "input.shape[1]", k: "input.shape[2]"}, flops: "b * m * k", bytes: "8 * b * m * k"}
  check: {kernel: "tensors.py:expects_contiguous"}
right_channels_last:
  <<: *layout
  check: {kernel: "tensors.py:expects_channels_last", layouts: [channels_last]}
