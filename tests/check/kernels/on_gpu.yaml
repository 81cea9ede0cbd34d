# What only a GPU shows: TF32, real atomics, measured calls and eager baselines.
matmul:
  ref_api: torch.matmul
  status: implemented
  signature:
    inputs: {input: {dtype: float32, shape: "[M, K]"}, other: {dtype: float32, shape: "[K, N]"}}
    outputs: {output: {dtype: float32, shape: "[M, N]"}}
  workloads: [{label: square, input_shape: [512, 512], other_shape: [512, 512], dtypes: [float32]}]
  roofline: {flops: "2 * M * N * K", bytes: "4 * (M * K + K * N + M * N)"}
  check: {kernel: torch}

atomics: &sum
  ref_api: none
  status: implemented
  signature:
    inputs: {input: {dtype: float32, shape: "[M, N]"}}
    outputs: {output: {dtype: float32, shape: "[M]"}}
  workloads: [{label: rows, input_shape: [64, 4096], dtypes: [float32]}]
  roofline: {flops: "M * N", bytes: "4 * M * N + 4 * M"}
  check: &free {kernel: "atomics.py:on_gpu", reference: "atomics.py:reference", deterministic: false}
wrong_when_timed: {<<: *sum, check: {<<: *free, kernel: "atomics.py:wrong_when_timed"}}

state:
  ref_api: none
  status: implemented
  signature:
    inputs:
      input: {dtype: float32, shape: "[N]"}
      state: {dtype: float32, shape: "[N]", mutated: true}
    outputs: {}
  workloads: [{label: long, input_shape: [16777216], state_shape: [16777216], dtypes: [float32]}]
  roofline: {flops: N, bytes: "12 * N"}
  check: {kernel: "tensors.py:adds_only", reference: "tensors.py:accumulate_only"}
