# Ops as fast kernels compute them. kernels.py has a right kernel and a wrong twin for each, and
# references.py the references that ATen lacks.

x-op: &op
  status: implemented
  ref_api: none
  roofline: {flops: 1, bytes: 1}
x-python: &python {reference: "references.py:reference", bytes_reason: These ops are judged and not measured.}
x-aten: &aten {bytes_reason: These ops are judged and not measured.}
x-halves: &halves [float16, bfloat16]
x-rows: &rows {dtype: "float16 | bfloat16 | float32", shape: "[M, N]"}
x-like: &like {dtype: "same_as(input)", shape: "[M, N]"}
x-vector: &vector {dtype: "same_as(input)", shape: "[N]"}
x-row-workloads: &row-workloads
  - {label: short, input_shape: [96, 64], dtypes: *halves}
  - {label: long, input_shape: [8, 2048], dtypes: *halves}

Gemm: &gemm
  <<: *op
  ref_api: torch.mm
  check: *aten
  signature: &gemm-signature
    inputs:
      input: {dtype: "float16 | bfloat16 | float32", shape: "[M, K]"}
      mat2: {dtype: "same_as(input)", shape: "[K, N]"}
    outputs: {output: *like}
  workloads:
    - {label: deep, input_shape: [24, 2048], mat2_shape: [2048, 24], dtypes: *halves}
    - {label: square, input_shape: [64, 128], mat2_shape: [128, 64], dtypes: [float32]}

GemmTf32:
  <<: *gemm
  check: {<<: *aten, precision: tf32}
  signature:
    <<: *gemm-signature
    inputs:
      input: {dtype: float32, shape: "[M, K]"}
      mat2: {dtype: float32, shape: "[K, N]"}
  workloads:
    - {label: deep, input_shape: [24, 2048], mat2_shape: [2048, 24], dtypes: [float32]}
    - {label: square, input_shape: [64, 128], mat2_shape: [128, 64], dtypes: [float32]}

GemmRelu:
  <<: *gemm
  ref_api: none
  check: *python

GemmInParts:
  <<: *gemm
  workloads:
    - {label: deep, input_shape: [24, 2048], mat2_shape: [2048, 24], dtypes: *halves}
    - {label: wide, input_shape: [64, 512], mat2_shape: [512, 64], dtypes: *halves}

ConvBias:
  <<: *op
  ref_api: torch.nn.functional.conv1d
  roofline: {vars: {count: "input.shape[0] * (input.shape[2] - weight.shape[2] + 1) * product(weight.shape)"}, flops: "2 * count", bytes: 1}
  check: *aten
  signature:
    inputs:
      input: {dtype: "float16 | bfloat16", shape: "[B, C, L]"}
      weight: {dtype: "same_as(input)", shape: "[O, C, W]"}
      bias: {dtype: "same_as(input)", shape: "[O]"}
    outputs: {output: {dtype: "same_as(input)"}}
    shape_rules: ["C > 0 and O > 0 and 0 < W <= L", "output.shape == (B, O, L - W + 1)"]
  workloads:
    - {label: stem, input_shape: [2, 4, 300], weight_shape: [16, 4, 3], dtypes: *halves}
    - {label: deep, input_shape: [1, 128, 64], weight_shape: [16, 128, 3], dtypes: *halves}

SplitK:
  <<: *gemm
  check: {<<: *aten, deterministic: false}

GemmFp8:
  <<: *op
  check: *python
  signature:
    inputs:
      input: {dtype: float8_e4m3fn, shape: "[M, K]"}
      mat2: {dtype: "same_as(input)", shape: "[K, N]"}
    outputs: {output: {dtype: float16, shape: "[M, N]"}}
  workloads:
    - {label: deep, input_shape: [32, 2048], mat2_shape: [2048, 32], dtypes: [float8_e4m3fn]}
    - {label: square, input_shape: [64, 512], mat2_shape: [512, 64], dtypes: [float8_e4m3fn]}

Flash: &flash
  <<: *op
  ref_api: torch.nn.functional.scaled_dot_product_attention
  check: *aten
  signature:
    inputs: &heads
      query: {dtype: "float16 | bfloat16", shape: "[B, H, S, D]"}
      key: &head {dtype: "same_as(query)", shape: "[B, H, S, D]"}
      value: *head
    outputs: {output: *head}
    params: {is_causal: {type: bool, default: true}}
    shape_rules: &causal ["is_causal and S > 0 and D in (16, 32, 64)"]
  workloads:
    - {label: even, query_shape: [1, 2, 128, 32], dtypes: *halves}
    - {label: odd, query_shape: [1, 1, 75, 64], dtypes: *halves}

FlashByPython:
  <<: *flash
  check: {<<: *python, independent: [B, H]}

EagerAttention:
  <<: *flash
  ref_api: none
  check: *python

FlashBackward:
  <<: *flash
  ref_api: none
  check: *python
  signature:
    inputs: {<<: *heads, grad: *head}
    outputs: {grad_query: *head, grad_key: *head, grad_value: *head}
    shape_rules: ["S > 0 and D in (16, 32, 64)"]

Softmax: &rowwise
  <<: *op
  ref_api: torch.softmax
  check: *aten
  signature:
    inputs: {input: *rows}
    outputs: {output: *like}
    params: {dim: {type: int, default: 1}}
    shape_rules: ["dim == 1 and N > 0"]
  workloads: *row-workloads

CrossEntropy:
  <<: *rowwise
  ref_api: torch.nn.functional.cross_entropy
  signature:
    inputs: {input: *rows, target: {dtype: int64, shape: "[M]"}}
    outputs: {output: {dtype: "same_as(input)", shape: "[M]"}}
    params: {reduction: {type: str, default: none}}
    shape_rules: ["reduction == 'none' and N > 0"]

RmsNorm:
  <<: *rowwise
  ref_api: torch.nn.functional.rms_norm
  signature:
    inputs: {input: *rows, weight: *vector}
    outputs: {output: *like}
    params: &norm {normalized_shape: {type: "list[int]"}, eps: {type: float, default: 1.0e-6}}
    shape_rules: &normalised ["tuple(normalized_shape) == (N,) and N > 0"]
  workloads: &norm-workloads
    - {label: short, input_shape: [96, 32], normalized_shape: [32], dtypes: *halves}
    - {label: long, input_shape: [8, 2048], normalized_shape: [2048], dtypes: *halves}

Welford:
  <<: *rowwise
  ref_api: torch.var
  signature:
    inputs: {input: {dtype: float32, shape: "[M, N]"}}
    outputs: {output: {dtype: float32, shape: "[M]"}}
    params: {dim: {type: int, default: 1}}
    shape_rules: ["dim == 1 and 1 < N < 100"]
  workloads:
    - {label: short, input_shape: [4096, 3], dtypes: [float32]}
    - {label: long, input_shape: [64, 96], dtypes: [float32]}

LayerNormBackward:
  <<: *rowwise
  ref_api: none
  check: *python
  signature:
    inputs: {input: *rows, weight: *vector, grad: *like}
    outputs: {grad_input: *like, grad_weight: *vector}
    shape_rules: ["N > 0"]

SwiGlu: &gated
  <<: *rowwise
  ref_api: none
  check: *python
  signature:
    inputs: {input: *rows, other: *like}
    outputs: {output: *like}

Lerp:
  <<: *gated
  ref_api: torch.lerp
  check: {<<: *aten, precision: native}
  signature:
    inputs: {input: *rows, end: *like}
    outputs: {output: *like}
    params: {weight: {type: float, default: 0.3}}

Rope:
  <<: *gated
  signature:
    inputs: {input: *rows, cos: *like, sin: *like}
    outputs: {output: *like}
    shape_rules: ["N % 2 == 0"]

QuantizeInt8: &quantize
  <<: *gated
  signature:
    inputs: {input: *rows}
    outputs: {output: {dtype: int8, shape: "[M, N]"}, scale: {dtype: float32, shape: "[M]"}}
    shape_rules: ["N > 0"]
  workloads:
    - {label: short, input_shape: [96, 64], dtypes: [float32, bfloat16]}
    - {label: long, input_shape: [8, 2048], dtypes: [float32, bfloat16]}

QuantizeFp8:
  <<: *quantize
  signature:
    inputs: {input: *rows}
    outputs: {output: {dtype: float8_e4m3fn, shape: "[M, N]"}}

Router:
  <<: *quantize
  signature:
    inputs: {input: *rows}
    outputs: {weights: {dtype: float32, shape: "[M, 2]"}, experts: {dtype: int64, shape: "[M, 2]"}}
    shape_rules: ["N >= 2"]

NumpySoftmax:
  <<: *quantize
  signature:
    inputs: {input: *rows}
    outputs: {output: *like}
    shape_rules: ["N > 0"]
