# Sound entries in TileOPs' parametric dialect, which use each of its constructs.
adts:
  Storage:
    sum:
      dense: {fields: {}}
      tiled:
        fields: {tile: Dim, order: {type: "'rows' | 'columns'"}}
        invariant: "tile % 8 == 0"

LinearFwdOp:
  family: gemm
  status: implemented
  signature:
    types:
      Matrix:
        params: {flipped: Bool, R: Dim, C: Dim}
        match: flipped
        cases:
        - {when: false, is: "[R, C]"}
        - {when: true, is: "[C, R]"}
    forall: {B: Shape, K: Dim, N: Dim, T: "DType[float16 | bfloat16]", W: "DType[float16 | float32]"}
    params:
      transposed: {type: bool, default: false}
      out_dtype: {type: "float32 | None", default: null}
    inputs:
      x: {dtype: T, shape: "[*B, 2 * K]"}
      weight: {dtype: T, shape: "Matrix[transposed, depth, N]"}
      bias: {dtype: W, shape: "[N]", optional: true}
    outputs:
      y: {dtype: "coalesce_dtype(out_dtype, T)", shape: "[*B, N]"}
    let:
      rows: "prod(B)"
      depth: "2 * K"
    shape_rules:
    - "N % 4 == 0"
  workloads:
  - {B: [2, 3], K: 8, N: 12, dtype_cases: [{T: float16}, {T: bfloat16}], label: plain}
  - {B: [], K: 4, N: 4, transposed: true, out_dtype: float32, some: [bias], dtype_cases: [{T: float16, W: float16}, {T: float16, W: float32}, {T: bfloat16, W: float32}], label: biased}
  roofline:
    flops: "2 * rows * depth * N + (rows * N if present(bias) else 0)"

SegmentSumFwdOp:
  family: reduction
  status: spec-only
  signature:
    forall: {S: Dim, G: Dim, lengths: "Seq[Int]"}
    params:
      inplace: {type: bool, default: false}
      storage: {type: "Storage | None", default: null}
    inputs:
      x: {dtype: float32, shape: "[S]", mutated: inplace}
      offsets: {dtype: int32, type: "Tensor | None", default: null, shape: "[G + 1]", values: "prefix_sum(lengths)", requires: ["prefix_offsets(S)"]}
      start: {dtype: float32, type: "Number | Tensor", default: 0, shape: "[]"}
    outputs:
      y: {dtype: float32, shape: "[S]", alias: x}
      totals: {dtype: float32, shape: "[groups]", nullable: "present(offsets)"}
    let:
      groups: "max((G,), default=1)"
    shape_rules:
    - "member(start) != 'Number' or start >= 0"
    - "not present(storage) or storage.value.kind == 'dense' or S % storage.value.tile == 0"
  workloads:
  - {S: 16, lengths: [3, 0, 13], some: [offsets], label: ragged}
  - {S: 16, lengths: "repeat(4, 4)", some: [offsets, start], inplace: true, label: even}
  - {S: 32, start: 2.5, storage: {tiled: {tile: 16, order: rows}}, nightly: always, label: whole}
  roofline:
    flops: "S"
