# RMSNorm, for `run --backward`. Each op is named for its kernel.
right: &forward
  ref_api: none
  status: spec-only
  signature:
    inputs:
      x: {dtype: float32, shape: "[M, N]"}
      weight: {dtype: float32, shape: "[N]"}
    params: {eps: {type: float, default: 1.0e-6}}
    outputs:
      y: {dtype: float32, shape: "[M, N]"}
      rstd: {dtype: float32, shape: "[M]"}
    shape_rules: ["N >= 1", "eps > 0"]
  workloads: [{label: rows, x_shape: [24, 96], weight_shape: [96], dtypes: [float32]}]
  roofline: {vars: {m: "x.shape[0]", n: "x.shape[1]"}, flops: "4 * m * n", bytes: "8 * m * n + 4 * (m + n)"}
  check: &check {kernel: "gradients.py:right", reference: "gradients.py:reference", family: norm}
omits_a_term: {<<: *forward, check: {<<: *check, kernel: "gradients.py:omits_a_term"}}
frozen_weight: {<<: *forward, check: {<<: *check, kernel: "gradients.py:frozen_weight"}}
right_when_ignored:
  <<: *forward
  check: {<<: *check, kernel: "gradients.py:frozen_weight", rules: {grad_weight: ignore}}
right_eager: {<<: *forward, check: {<<: *check, kernel: torch}}
no_graph: {<<: *forward, check: {<<: *check, kernel: "gradients.py:no_graph"}}

# Its backward pass as an op of its own.
saved_right: &backward
  ref_api: none
  status: spec-only
  signature:
    inputs:
      grad_y: {dtype: float32, shape: "[M, N]"}
      x: {dtype: float32, shape: "[M, N]"}
      weight: {dtype: float32, shape: "[N]"}
      rstd: {dtype: float32, shape: "[M]"}
    outputs:
      grad_x: {dtype: float32, shape: "[M, N]"}
      grad_weight: {dtype: float32, shape: "[N]"}
    shape_rules: ["N >= 1"]
  workloads:
    - {label: rows, grad_y_shape: [24, 96], x_shape: [24, 96], weight_shape: [96], rstd_shape: [24], dtypes: [float32]}
  roofline: {vars: {m: "x.shape[0]", n: "x.shape[1]"}, flops: "8 * m * n", bytes: "12 * m * n + 4 * m + 8 * n"}
  check: {kernel: "gradients.py:backward", gradient_of: right, family: norm}
saved_wrong:
  <<: *backward
  check: {kernel: "gradients.py:backward_without_a_term", gradient_of: right}

# This backward op never sees the forward op's input.
softmax:
  ref_api: torch.softmax
  status: spec-only
  signature:
    inputs: {input: {dtype: float32, shape: "[M, N]"}}
    params: {dim: {type: int, default: -1}}
    outputs: {output: {dtype: float32, shape: "[M, N]"}}
  workloads: [{label: rows, input_shape: [8, 50], dtypes: [float32]}]
  roofline: {vars: {m: "input.shape[0]", n: "input.shape[1]"}, flops: "5 * m * n", bytes: "8 * m * n"}
  check: {kernel: torch}
saved_native:
  ref_api: none
  status: spec-only
  signature:
    inputs:
      grad_output: {dtype: float32, shape: "[M, N]"}
      output: {dtype: float32, shape: "[M, N]"}
    outputs: {grad_input: {dtype: float32, shape: "[M, N]"}}
  workloads: [{label: rows, grad_output_shape: [8, 50], output_shape: [8, 50], dtypes: [float32]}]
  roofline: {vars: {m: "output.shape[0]", n: "output.shape[1]"}, flops: "4 * m * n", bytes: "12 * m * n"}
  check: {kernel: gradients.cpp, gradient_of: softmax}
