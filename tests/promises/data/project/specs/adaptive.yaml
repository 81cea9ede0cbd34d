# Pooling to a given output size, on NCHW or unbatched CHW.
#
# Bin i of m, over n cells, runs from floor(i * n / m) up to ceil((i + 1) * n / m). Neighbouring bins
# share a cell unless their border is whole, and a FLOP is one cell of one bin.

AdaptiveAvgPool2dFwdOp:
  ref_api: torch.nn.functional.adaptive_avg_pool2d
  family: pool
  status: implemented
  signature:
    inputs: &inputs
      input: {dtype: "float16 | bfloat16 | float32"}
    outputs:
      output: {dtype: "same_as(input)"}
    params: &params
      # None keeps the input's size. PyTorch documents a bare None too, though its own code refuses it.
      output_size: {type: "int | tuple[int | None, int | None] | None"}
    shape_rules:
      - &rank "input.ndim in (3, 4)"
      - "min(input.shape[-2:]) > 0"
      - &pair "not isinstance(output_size, (tuple, list)) or len(output_size) == 2"
      - &asked "_asked == (tuple(output_size) if isinstance(output_size, (tuple, list)) else (output_size, output_size))"
      - &bins "_bins == tuple(input.shape[a - 2] if _asked[a] is None else _asked[a] for a in range(2))"
      - &no-negative "min(_bins) >= 0"
      - &output "output.shape == input.shape[:-2] + _bins"
  workloads:
    - {label: resnet-global, input_shape: [8, 2048, 7, 7], output_size: [1, 1], dtypes: [float16]}
    - &pyramid {label: spp-6x6, input_shape: [2, 128, 56, 56], output_size: [6, 6], dtypes: [float16]}
    - &uneven {label: nondiv-7x7, input_shape: [2, 64, 55, 57], output_size: [7, 7], dtypes: [bfloat16]}
  roofline: &roofline
    vars: &vars
      asked: "output_size if isinstance(output_size, (tuple, list)) else (output_size, output_size)"
      planes: "product(input.shape[:-2])"
      height: "input.shape[-2]"
      width: "input.shape[-1]"
      rows: "height if asked[0] is None else asked[0]"
      columns: "width if asked[1] is None else asked[1]"
      cells_down: "sum(((i + 1) * height - 1) // rows + 1 - i * height // rows for i in range(rows))"
      cells_across: "sum(((i + 1) * width - 1) // columns + 1 - i * width // columns for i in range(columns))"
    flops: "planes * cells_down * cells_across"
    bytes: "planes * (height * width + rows * columns) * elem_bytes"
  check:
    kernel: builtin
    sources: &sources [../src/kernels/common, ../src/kernels/adaptive, ../src/kernels/window]
    layouts: [strided]
    alignment: element
    deliberate:
      - when: "input.ndim not in (3, 4) or 0 in input.shape[-2:]"
        reason: LibTorch turns an output size of 1 x 1 into a mean before it checks the input.

AdaptiveMaxPool2dFwdOp:
  ref_api: torch.nn.functional.adaptive_max_pool2d
  family: pool
  status: implemented
  signature:
    inputs: *inputs
    outputs:
      output: {dtype: "same_as(input)"}
    params: *params
    shape_rules: [*rank, "min(input.shape[1:]) > 0", *pair, *asked, *bins, *no-negative, *output]
  workloads: &max-workloads
    - {label: global-1x1, input_shape: [8, 2048, 7, 7], output_size: [1, 1], dtypes: [float16]}
    - *pyramid
    - *uneven
  roofline: *roofline
  check: &check
    kernel: builtin
    sources: *sources
    layouts: [strided]
    alignment: element

AdaptiveMaxPool2dIndicesFwdOp:
  ref_api: torch.nn.functional.adaptive_max_pool2d
  family: pool
  status: implemented
  signature:
    inputs: *inputs
    outputs:
      output: {dtype: "same_as(input)"}
      indices: {dtype: int64}
    params: *params
    shape_rules: [
      *rank, "min(input.shape[1:]) > 0", *pair, *asked, *bins, *no-negative, *output,
      "indices.shape == output.shape"]
  workloads: *max-workloads
  roofline:
    vars: *vars
    flops: "planes * cells_down * cells_across"
    bytes: "planes * (height * width * elem_bytes + rows * columns * (elem_bytes + 8))"
  check: *check
