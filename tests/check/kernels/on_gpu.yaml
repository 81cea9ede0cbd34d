# What only a GPU shows: TF32, real atomics, measured calls and eager baselines.
matmul:
  ref_api: torch.matmul
  status: spec-only
  signature:
    inputs: {input: {dtype: float32, shape: "[M, K]"}, other: {dtype: float32, shape: "[K, N]"}}
    outputs: {output: {dtype: float32, shape: "[M, N]"}}
  workloads: [{label: square, input_shape: [512, 512], other_shape: [512, 512], dtypes: [float32]}]
  roofline: {vars: {m: "input.shape[0]", k: "input.shape[1]", n: "other.shape[1]"}, flops: "2 * m * n * k", bytes: "4 * (m * k + k * n + m * n)"}
  check: {kernel: torch}

atomics: &sum
  ref_api: none
  status: spec-only
  signature:
    inputs: {input: {dtype: float32, shape: "[M, N]"}}
    outputs: {output: {dtype: float32, shape: "[M]"}}
  workloads: [{label: rows, input_shape: [64, 4096], dtypes: [float32]}]
  roofline: {vars: {m: "input.shape[0]", n: "input.shape[1]"}, flops: "m * n", bytes: "4 * m * n + 4 * m"}
  check: &free {kernel: "atomics.py:on_gpu", reference: "atomics.py:reference", deterministic: false}
wrong_when_timed: {<<: *sum, check: {<<: *free, kernel: "atomics.py:wrong_when_timed"}}

state:
  ref_api: none
  status: spec-only
  signature:
    inputs:
      input: {dtype: float32, shape: "[N]"}
      state: {dtype: float32, shape: "[N]", mutated: true}
    outputs: {}
  workloads: [{label: long, input_shape: [16777216], state_shape: [16777216], dtypes: [float32]}]
  roofline: {vars: {n: "input.shape[0]"}, flops: n, bytes: "12 * n"}
  check: {kernel: "tensors.py:adds_only", reference: "tensors.py:accumulate_only"}
