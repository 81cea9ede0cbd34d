# PyTorch's own kernels, whose limits are known. It needs a Hopper GPU.
#
#   poolcheck run tests/gpu/library.yaml --cases declared --strict

Gemm: &gemm
  ref_api: none
  status: implemented
  signature:
    inputs:
      a: {dtype: "bfloat16 | float32", shape: "[M, K]"}
      b: {dtype: "same_as(a)", shape: "[N, K]"}
    outputs:
      output: {dtype: "same_as(a)", shape: "[M, N]"}
  workloads:
    - {label: cube-4096, a_shape: [4096, 4096], b_shape: [4096, 4096], dtypes: [bfloat16, float32]}
    - {label: cube-8192, a_shape: [8192, 8192], b_shape: [8192, 8192], dtypes: [bfloat16, float32]}
    - {label: decode, a_shape: [16, 4096], b_shape: [14336, 4096], dtypes: [bfloat16]}
  roofline:
    vars: {m: "a.shape[0]", k: "a.shape[1]", n: "b.shape[0]"}
    flops: "2 * m * n * k"
    bytes: "(m * k + k * n + m * n) * elem_bytes"
  check: {kernel: "library.py:gemm", reference: "library.py:product", family: matmul, precision: native}

GemmFp8:
  <<: *gemm
  signature:
    inputs:
      a: {dtype: float8_e4m3fn, shape: "[M, K]"}
      b: {dtype: float8_e4m3fn, shape: "[N, K]"}
    outputs:
      output: {dtype: bfloat16, shape: "[M, N]"}
  workloads:
    - {label: cube-4096, a_shape: [4096, 4096], b_shape: [4096, 4096], dtypes: [float8_e4m3fn]}
    - {label: cube-8192, a_shape: [8192, 8192], b_shape: [8192, 8192], dtypes: [float8_e4m3fn]}
  roofline:
    vars: {m: "a.shape[0]", k: "a.shape[1]", n: "b.shape[0]"}
    flops: "2 * m * n * k"
    bytes: "m * k + k * n + 2 * m * n"
  check: {kernel: "library.py:gemm_fp8", reference: "library.py:product_fp8", family: matmul, precision: fp8}

Attention:
  ref_api: torch.nn.functional.scaled_dot_product_attention
  status: implemented
  signature:
    inputs:
      query: {dtype: bfloat16, shape: "[B, H, S, D]"}
      key: {dtype: bfloat16, shape: "[B, H, S, D]"}
      value: {dtype: bfloat16, shape: "[B, H, S, D]"}
    outputs:
      output: {dtype: bfloat16, shape: "[B, H, S, D]"}
  workloads:
    - {label: flash, query_shape: [2, 16, 2048, 128], dtypes: [bfloat16]}
    - {label: short, query_shape: [8, 16, 128, 64], dtypes: [bfloat16]}
  roofline:
    vars: {count: "product(query.shape)", length: "query.shape[2]"}
    flops: "4 * count * length"
    bytes: "4 * count * elem_bytes"
  check: {kernel: "library.py:flash_attention"}

Norm: &norm
  ref_api: none
  status: implemented
  signature:
    inputs:
      x: {dtype: bfloat16, shape: "[M, N]"}
    outputs:
      output: {dtype: bfloat16, shape: "[M, N]"}
  workloads:
    - {label: prefill, x_shape: [4096, 4096], dtypes: [bfloat16]}
    - {label: few-rows, x_shape: [32, 4096], dtypes: [bfloat16]}
  roofline: {vars: {count: "product(x.shape)"}, flops: "6 * count", bytes: "2 * count * elem_bytes"}
  check: {kernel: "library.py:fused_norm", reference: "library.py:norm", family: norm}

EagerNorm:
  <<: *norm
  check:
    kernel: "library.py:eager_norm"
    reference: "library.py:norm"
    family: norm
    bytes_reason: each step goes through memory

EagerNormInGraph:
  <<: *norm
  check:
    kernel: "library.py:eager_norm_in_graph"
    reference: "library.py:norm"
    family: norm
    bytes_reason: each step goes through memory

Gather:
  ref_api: torch.gather
  status: implemented
  signature:
    inputs:
      input: {dtype: float32, shape: "[V]"}
      index: {dtype: int64, shape: "[N]"}
    outputs:
      output: {dtype: float32, shape: "[N]"}
    params:
      dim: {type: int, default: 0}
  workloads:
    - {label: scattered, input_shape: [33554432], index_shape: [1048576], dtypes: [float32]}
    - {label: repeated, input_shape: [4096], index_shape: [1048576], dtypes: [float32]}
  roofline: {vars: {picks: "index.shape[0]"}, flops: "0", bytes: "16 * picks"}
  check: {kernel: torch, bytes_reason: only the picked elements are read}
