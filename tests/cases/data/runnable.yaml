# Ops of ATen's for commands_test.cpp, which runs them.

x-op: &op {status: implemented, roofline: {flops: "1", bytes: "1"}}

Flatten:
  <<: *op
  ref_api: torch.flatten
  signature:
    inputs: {input: {dtype: float32, shape: "[M, N]"}}
    outputs: {output: {dtype: float32, shape: "[K]"}}
  workloads:
    - {label: small, input_shape: [3, 4], K: 12, dtypes: [float32]}
    - {label: large, input_shape: [5, 8], K: 40, dtypes: [float32]}

Product:
  <<: *op
  ref_api: torch.mm
  signature:
    inputs:
      input: {dtype: float32, shape: "[M, K]"}
      mat2: {dtype: float32, shape: "[K, N]"}
    outputs: {output: {dtype: float32, shape: "[M, N]"}}
  workloads:
    - {label: small, input_shape: [16, 32], mat2_shape: [32, 24], dtypes: [float32]}
    - {label: large, input_shape: [64, 64], mat2_shape: [64, 64], dtypes: [float32]}

Scatter:
  <<: *op
  ref_api: torch.scatter
  signature:
    inputs:
      input: {dtype: float32, shape: "[M, N]"}
      index: {dtype: int64, shape: "[M, K]"}
      src: {dtype: float32, shape: "[M, K]"}
    outputs: {output: {dtype: float32, shape: "[M, N]"}}
    params: {dim: {type: int, default: 1}}
    shape_rules: ["dim == 1 and K <= N"]
  workloads:
    - {label: few, input_shape: [16, 64], index_shape: [16, 4], src_shape: [16, 4], dtypes: [float32]}
    - {label: all, input_shape: [8, 32], index_shape: [8, 32], src_shape: [8, 32], dtypes: [float32]}

Cumprod: &scan
  <<: *op
  ref_api: torch.cumprod
  signature:
    inputs: {input: {dtype: float32, shape: "[M, N]"}}
    outputs: {output: {dtype: float32, shape: "[M, N]"}}
    params: {dim: {type: int, default: -1}}
    shape_rules: ["-2 <= dim < 2"]
  workloads:
    - {label: rows, input_shape: [16, 256], dtypes: [float32]}
    - {label: columns, input_shape: [64, 32], dim: 0, dtypes: [float32]}

Logcumsumexp:
  <<: *scan
  ref_api: torch.logcumsumexp
