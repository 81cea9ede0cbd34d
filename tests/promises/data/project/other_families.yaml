# Sound specs for ops that have no built-in kernel. Any finding on them is a false alarm.
x-float: &float "float16 | bfloat16 | float32"

Conv2dFwdOp:
  ref_api: torch.nn.functional.conv2d
  status: implemented
  signature:
    inputs:
      input: {dtype: *float}
      weight: {dtype: "same_as(input)", shape: "[C_out, C_group, kH, kW]"}
      bias: {dtype: "same_as(input)", shape: "[C_out]", optional: true}
    outputs:
      output: {dtype: "same_as(input)"}
    params:
      stride: {type: int, default: 1}
      padding: {type: int, default: 0}
      dilation: {type: int, default: 1}
      groups: {type: int, default: 1}
    shape_rules:
      - "input.ndim in (3, 4)"
      - "min(stride, dilation, groups, kH, kW, C_out, C_group) > 0 and padding >= 0"
      - "min(input.shape[-2:]) > 0"
      - "input.shape[-3] == C_group * groups and C_out % groups == 0"
      - "H_out == (input.shape[-2] + 2 * padding - dilation * (kH - 1) - 1) // stride + 1"
      - "W_out == (input.shape[-1] + 2 * padding - dilation * (kW - 1) - 1) // stride + 1"
      - "H_out > 0 and W_out > 0"
      - "output.shape == input.shape[:-3] + (C_out, H_out, W_out)"
  workloads:
    - {label: stem, input_shape: [8, 3, 224, 224], weight_shape: [64, 3, 7, 7], stride: 2, padding: 3, dtypes: [float16]}
    - {label: depthwise, input_shape: [8, 32, 56, 56], weight_shape: [32, 1, 3, 3], bias_shape: [32], padding: 1, groups: 32, dtypes: [float32]}
  roofline:
    vars:
      rows: "(input.shape[-2] + 2 * padding - dilation * (weight.shape[2] - 1) - 1) // stride + 1"
      columns: "(input.shape[-1] + 2 * padding - dilation * (weight.shape[3] - 1) - 1) // stride + 1"
      results: "product(input.shape[:-3]) * weight.shape[0] * rows * columns"
      taps: "product(weight.shape[1:])"
      read: "product(input.shape) + product(weight.shape) + (0 if bias is None else weight.shape[0])"
    flops: "2 * results * taps"
    bytes: "(read + results) * elem_bytes"
  check:
    deliberate: [{when: "0 in weight.shape", reason: LibTorch takes some empty filters.}]

BmmFwdOp:
  ref_api: torch.bmm
  status: implemented
  signature:
    inputs:
      input: {dtype: *float, shape: "[B, M, K]"}
      mat2: {dtype: "same_as(input)", shape: "[B, K, N]"}
    outputs:
      output: {dtype: "same_as(input)", shape: "[B, M, N]"}
  workloads:
    - {label: square, input_shape: [8, 512, 512], mat2_shape: [8, 512, 512], dtypes: [float16]}
    - {label: skinny, input_shape: [64, 1, 128], mat2_shape: [64, 128, 4096], dtypes: [bfloat16]}
  roofline:
    vars: {b: "input.shape[0]", m: "input.shape[1]", k: "input.shape[2]", n: "mat2.shape[2]"}
    flops: "2 * b * m * n * k"
    bytes: "b * (m * k + k * n + m * n) * elem_bytes"

SumFwdOp:
  ref_api: torch.sum
  status: implemented
  signature:
    inputs:
      x: {dtype: *float}
    outputs:
      y: {dtype: "same_as(x)"}
    params:
      dim: {type: "int | list[int] | None", default: null}
      keepdim: {type: bool, default: false}
    shape_rules:
      - "dim_range_validity(x, dim) and dim_uniqueness(x, dim) if x.ndim > 0 else dim in (None, 0, -1, [], [0], [-1])"
      - "y.shape == reduced_shape(x.shape, dim, keepdim)"
  workloads:
    - {label: rows, x_shape: [2048, 4096], dim: -1, dtypes: [float16]}
    - {label: planes, x_shape: [8, 64, 56, 56], dim: [2, 3], keepdim: true, dtypes: [float32]}
  roofline:
    vars: {read: "product(x.shape)", kept: "product(reduced_shape(x.shape, dim))"}
    flops: "read"
    bytes: "(read + kept) * elem_bytes"

LayerNormFwdOp:
  ref_api: torch.nn.functional.layer_norm
  status: implemented
  signature:
    inputs:
      input: {dtype: *float}
      weight: {dtype: "same_as(input)", optional: true}
      bias: {dtype: "same_as(input)", optional: true}
    outputs:
      output: {dtype: "same_as(input)", shape: "same_as(input)"}
    params:
      normalized_shape: {type: "list[int]"}
      eps: {type: float, default: 1e-5}
    shape_rules:
      - "len(normalized_shape) > 0 and input.shape[-len(normalized_shape):] == tuple(normalized_shape)"
      - "weight is None or weight.shape == tuple(normalized_shape)"
      - "bias is None or bias.shape == tuple(normalized_shape)"
  workloads:
    - {label: affine, input_shape: [2048, 4096], weight_shape: [4096], bias_shape: [4096], normalized_shape: [4096], dtypes: [float16]}
    - {label: plain, input_shape: [8, 197, 768], normalized_shape: [768], dtypes: [bfloat16]}
  roofline:
    vars:
      cells: "product(input.shape)"
      affine: "product(normalized_shape) * ((weight is not None) + (bias is not None))"
    flops: "5 * cells"
    bytes: "(2 * cells + affine) * elem_bytes"

AttentionFwdOp:
  ref_api: torch.nn.functional.scaled_dot_product_attention
  status: implemented
  signature:
    inputs:
      query: {dtype: *float, shape: "[B, H, L, E]"}
      key: {dtype: "same_as(query)", shape: "[B, H, S, E]"}
      value: {dtype: "same_as(query)", shape: "[B, H, S, V]"}
    outputs:
      output: {dtype: "same_as(query)", shape: "[B, H, L, V]"}
    params:
      is_causal: {type: bool, default: false}
      scale: {type: "float | None", default: null, kw_only: true}
  workloads:
    - {label: prefill, query_shape: [2, 16, 1024, 64], key_shape: [2, 16, 1024, 64], value_shape: [2, 16, 1024, 64], is_causal: true, dtypes: [float16]}
    - {label: decode, query_shape: [8, 16, 1, 128], key_shape: [8, 16, 4096, 128], value_shape: [8, 16, 4096, 128], dtypes: [bfloat16]}
  roofline:
    vars:
      queries: "product(query.shape[:3])"
      widths: "key.shape[3] + value.shape[3]"
      keys: "key.shape[2]"
      cached: "product(key.shape[:3])"
    flops: "2 * queries * keys * widths // (2 if is_causal else 1)"
    bytes: "(queries + cached) * widths * elem_bytes"
  check:
    deliberate: [{when: "query.ndim != 4", reason: LibTorch takes any number of batch axes.}]
