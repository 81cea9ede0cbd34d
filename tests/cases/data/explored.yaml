# Ops whose cases come from their rules alone. Only their calls are looked at, so none has a reference.

x-op: &op {ref_api: none, status: implemented, roofline: {flops: "1", bytes: "1"}}
x-half: &half {dtype: "float16 | bfloat16"}

Gemm:
  <<: *op
  signature:
    inputs:
      a: {<<: *half, shape: "[M, K]"}
      b: {dtype: "same_as(a)", shape: "[K, N]"}
      bias: {dtype: "same_as(a) | float32", shape: "[N]", optional: true}
    outputs: {c: {dtype: "same_as(a)", shape: "[M, N]"}}
  workloads:
    - {label: square, a_shape: [256, 256], b_shape: [256, 256], b_strides: [1, 256], dtypes: [float16]}
    - {label: decode, a_shape: [16, 512], b_shape: [512, 64], b_strides: [1, 512], dtypes: [bfloat16]}

BlockScaled:
  <<: *op
  signature:
    inputs:
      x: {<<: *half, shape: "[M, K]"}
      scales: {dtype: float32}
    outputs: {y: {dtype: "same_as(x)", shape: "[M, K]"}}
    params: {group: {type: int, default: 128}}
    shape_rules:
      - "group in (32, 64, 128) and K % group == 0 and K <= 4096"
      - "scales.shape == (1, 1) or scales.shape == (M, K // group)"
      - "M < 100000 or M == 7"
  workloads:
    - {label: one, x_shape: [64, 1024], scales_shape: [1, 1], dtypes: [float16]}
    - {label: two, x_shape: [32, 2048], scales_shape: [1, 1], dtypes: [float16]}

Attention:
  <<: *op
  signature:
    inputs:
      q: {<<: *half, shape: "[B, Sq, H, D]", constraints: {D: "64 | 128"}}
      k: {dtype: "same_as(q)", shape: "[B, Sk, G, D]"}
      v: {dtype: "same_as(q)", shape: "[B, Sk, G, D]"}
      mask: {dtype: bool, optional: true}
    outputs: {o: {dtype: "same_as(q)", shape: "[B, Sq, H, D]"}}
    params:
      causal: {type: bool, default: true}
      window: {type: int, default: -1}
    shape_rules:
      - "H % G == 0 and window >= -1"
      - "not causal or Sq <= Sk"
      - "mask is None or (mask.ndim == 4 and is_broadcastable_to(mask.shape, (B, H, Sq, Sk)))"
  workloads:
    - {label: short, q_shape: [2, 512, 32, 128], kv_shape: [2, 512, 8, 128], dtypes: [float16]}
    - {label: long, q_shape: [1, 2048, 32, 128], kv_shape: [1, 2048, 8, 128], dtypes: [bfloat16]}

SelfAttention:
  <<: *op
  signature:
    inputs:
      q: {<<: *half, shape: "[B, H, S, D]", constraints: {D: "32 | 64"}}
      k: {dtype: "same_as(q)", shape: "[B, G, S, D]"}
      v: {dtype: "same_as(q)", shape: "[B, G, S, D]"}
    outputs: {o: {dtype: "same_as(q)", shape: "[B, H, S, D]"}}
    shape_rules: ["H % G == 0"]
  workloads:
    - {label: four-to-one, q_shape: [1, 8, 64, 64], kv_shape: [1, 2, 64, 64], dtypes: [float16]}
    - {label: one-to-one, q_shape: [2, 4, 32, 32], kv_shape: [2, 4, 32, 32], dtypes: [bfloat16]}

AnyHead:
  <<: *op
  signature:
    inputs:
      q: {<<: *half, shape: "[B, S, H, D]"}
      k: {dtype: "same_as(q)", shape: "[B, S, H, D]"}
      v: {dtype: "same_as(q)", shape: "[B, S, H, D]"}
    outputs: {o: {dtype: "same_as(q)", shape: "[B, S, H, D]"}}
  workloads:
    - {label: short, q_shape: [4, 512, 32, 128], dtypes: [float16]}
    - {label: long, q_shape: [2, 2048, 32, 128], dtypes: [bfloat16]}
  roofline: {vars: {n: "4 * product(q.shape) * q.shape[1]"}, flops: "n", bytes: "1"}

GroupNorm:
  <<: *op
  signature:
    inputs: {x: {<<: *half, shape: "[N, C, L]"}}
    outputs: {y: {dtype: "same_as(x)", shape: "[N, C, L]"}}
    params: {groups: {type: int}}
    shape_rules: ["groups >= 1 and C % groups == 0"]
  workloads:
    - {label: image, x_shape: [2, 64, 256], groups: 8, dtypes: [float16]}
    - {label: narrow, x_shape: [4, 32, 64], groups: 8, dtypes: [float16]}

Conv:
  <<: *op
  signature:
    inputs:
      input: {<<: *half, shape: "[N, C, H, W]"}
      weight: {dtype: "same_as(input)", shape: "[F, Cg, R, S]"}
      bias: {dtype: "same_as(input)", shape: "[F]", optional: true}
    outputs: {output: {dtype: "same_as(input)", shape: "[N, F, P, Q]"}}
    params:
      stride: {type: "tuple[int, int]", default: [1, 1]}
      padding: {type: "tuple[int, int]", default: [0, 0]}
      groups: {type: int, default: 1}
    shape_rules:
      - "C % groups == 0 and F % groups == 0 and Cg == C // groups"
      - "P == (H + 2 * padding[0] - R) // stride[0] + 1"
      - "Q == (W + 2 * padding[1] - S) // stride[1] + 1"
  workloads:
    - {label: stem, input_shape: [2, 3, 224, 224], weight_shape: [64, 3, 7, 7], stride: [2, 2], dtypes: [float16]}
    - {label: deep, input_shape: [2, 256, 14, 14], weight_shape: [256, 256, 3, 3], dtypes: [float16]}

NormBackward:
  <<: *op
  signature:
    inputs: {dy: *half, x: {dtype: "same_as(dy)"}, rstd: {dtype: float32}}
    outputs: {dx: {dtype: "same_as(dy)"}}
    params: {normalized_shape: {type: "list[int]"}}
    shape_rules:
      - "dy.ndim >= 2 and x.shape == dy.shape and dx.shape == x.shape"
      - "tuple(normalized_shape) == x.shape[-1:]"
      - "rstd.shape == x.shape[:-1] + (1,)"
  workloads:
    - {label: narrow, dy_shape: [128, 256], normalized_shape: [256], dtypes: [float16]}
    - {label: wide, dy_shape: [32, 1024], normalized_shape: [1024], dtypes: [float16]}

Fourier:
  <<: *op
  signature:
    inputs: {x: {dtype: complex64, shape: "[..., N]", constraints: {N: power_of_2}}}
    outputs: {y: {dtype: "same_as(x)", shape: "same_as(x)"}}
  workloads:
    - {label: one, x_shape: [4096], dtypes: [complex64]}
    - {label: batch, x_shape: [8, 256], dtypes: [complex64]}

Route:
  <<: *op
  signature:
    inputs:
      state: {dtype: float32, shape: "[E, D]", mutated: true}
      x: {dtype: float32, shape: "[T, D]"}
      experts: {dtype: int32, shape: "[T]"}
    outputs: {y: {dtype: float32, shape: "[T, D]"}}
  workloads:
    - {label: few, state_shape: [8, 64], x_shape: [256, 64], experts_shape: [256], dtypes: [float32]}
    - {label: many, state_shape: [64, 64], x_shape: [512, 64], experts_shape: [512], dtypes: [float32]}
  check:
    layouts: [strided]
    waive:
      - {fills: [non-finite], reason: The router gives finite values.}
      - {when: "T > 2000", reason: One block holds all the tokens.}
      - {cases: "empty-*", reason: The caller skips an empty batch.}
