# A Triton GEMM, held against LibTorch's. It needs a GPU.
#
#   poolcheck run examples/gemm.yaml

GemmFwdOp:
  ref_api: torch.mm
  status: implemented
  signature:
    inputs:
      a: {dtype: "float16 | bfloat16", shape: "[M, K]"}
      b: {dtype: "same_as(a)", shape: "[K, N]"}
    outputs:
      output: {dtype: "same_as(a)", shape: "[M, N]"}
  workloads:
    - {label: square, a_shape: [4096, 4096], b_shape: [4096, 4096], dtypes: [bfloat16]}
    - {label: decode, a_shape: [16, 4096], b_shape: [4096, 14336], dtypes: [float16]}
  roofline:
    vars: {m: "a.shape[0]", k: "a.shape[1]", n: "b.shape[1]"}
    flops: "2 * m * n * k"
    bytes: "(m * k + k * n + m * n) * elem_bytes"
  check:
    kernel: gemm.py
    precision: float32   # It rounds once, at the end.
