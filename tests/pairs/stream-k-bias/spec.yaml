LinearFwdOp:
  ref_api: torch.nn.functional.linear
  status: implemented
  signature:
    inputs:
      input: {dtype: "float16 | bfloat16", shape: "[M, K]"}
      weight: {dtype: "same_as(input)", shape: "[N, K]"}
      bias: {dtype: "same_as(input)", shape: "[N]", optional: true}
    outputs:
      output: {dtype: "same_as(input)", shape: "[M, N]"}
  workloads:
    - {label: plain, input_shape: [128, 256], weight_shape: [256, 256], dtypes: [float16]}
    - {label: biased, input_shape: [128, 256], weight_shape: [128, 256], bias_shape: [128], dtypes: [bfloat16]}
  roofline:
    vars:
      work: "2 * product(input.shape) * weight.shape[0]"
      read: "product(input.shape) * elem_bytes + product(weight.shape) * elem_bytes + (0 if bias is None else product(bias.shape)) * elem_bytes"
      written: "input.shape[0] * weight.shape[0]"
    flops: "work"
    bytes: "read + written * elem_bytes"
