ops:
  log1p: {family: pointwise, domain: [-1, inf], in_place: [inexact], without: ["*=wide"]}
  add:
    family: pointwise
    overloads: [Tensor, Scalar]
    promotes: true
    options: {alpha: [scalar(-1.5)]}
  mm:
    family: summing
    dtypes: [numeric]
    dims: {m: 5, k: 7, n: 3}
    args: {self: [m, k], mat2: [k, n]}
    length: k
  sum.dim_IntList:
    family: summing
    dtypes: [all]
    batch: [5, 7]
    args: {self: [...], dim: [-1]}
  sort:
    family: movement
    mixes: true
    batch: [5, 7]
    args: {self: "distinct([...])"}
    dtypes: [real]
    compare: ["out[0]", "gather(self, dim, out[1])"]
  uniform_: {dtypes: [floating], oracle: random, batch: [67, 67], args: {self: [...]}}
  index_select:
    family: movement
    dims: {m: [5, 1], n: 7, k: 4}
    args: {self: [m, n], dim: 0, index: "indices([k], m)"}
  permute: {family: movement, dims: {m: 5, n: 7}, args: {self: [m, n], dims: [1, 0]}}
