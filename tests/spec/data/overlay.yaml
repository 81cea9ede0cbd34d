# An entry whose rows leave its shapes unsaid, and an overlay that uses each of its keys.
Outer:
  status: spec-only
  signature:
    inputs:
      u: {dtype: float32}
      v: {dtype: float32}
    outputs:
      y: {dtype: float32}
    shape_rules:
      - "u.ndim == 7"
      - "y.shape == u.shape + v.shape"
  workloads:
    - {label: small, rows: 3, right: [5], seed: 1, dtypes: [float32]}
    - {label: large, rows: 30, right: [50], seed: 2, dtypes: [float32]}
  roofline: {func: ours.outer_cost}

extend:
  Outer:
    ref_api: torch.outer
    status: implemented
    remove_rules: ["u.ndim =="]
    rename: {right: v_shape, seed: null}
    rows:
      "*": {u_shape: "[2 * rows]"}
      "l*": {alpha: 2.5}
    workloads:
      - {label: added, u_shape: [7], v_shape: [9], dtypes: [float32]}
    signature:
      params: {alpha: {type: float, default: 1.0}}
      shape_rules: ["u.ndim == 1"]
    roofline:
      vars: {n: "u.numel()", m: "v.numel()"}
      flops: "n * m"
      bytes: "4 * (n + m + n * m)"
    check:
      precision: float32
      values: {u: {range: [-1, alpha]}, v: positive}
      waive: [{when: "alpha > 4", fills: [tiny], reason: It underflows.}]
