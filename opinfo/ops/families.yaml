# What rows of every kind share. docs/op-table.md describes the keys.

# These have every op that the table names. A nightly build of 2.14.0 may not.
torch: ">=2.14.1, <2.15"

families:
  # Each result depends on one element of each operand.
  pointwise:
    dtypes: [all]
    batch: [5, 7]
    args: {Tensor: [...], Scalar: scalar(2.5)}
    broadcast: true
    differentiable: true
    keeps_strides: true
    signed_zero: true

  # Results are copies of the operands' elements.
  movement:
    dtypes: [all]
    oracle: exact
    differentiable: true
    signed_zero: true
    exclude: [{given: [tiny, ties], reason: "nothing is computed, so values that are hard on a formula tell little"}]

  # For the variant of an op that moves 8-bit floats, in which there is no arithmetic.
  moves_float8:
    dtypes: [every_float8]
    differentiable: false
    promotes: false
    only:
      words: [dense, all=nan, all=zeros, all=denormal, all=transposed, all=offset, "*=1091"]
      reason: the kernel is that of any dtype of one byte
    exclude:
      - {words: [promoted, accumulate, duplicates, endless], reason: these dtypes have no arithmetic and no promotion}

  # Each result is a sum of many terms.
  summing:
    dtypes: [floating]
    mixes: true
    differentiable: true
    exclude:
      - {given: [large], reason: whether a partial sum overflows depends on the order of its terms}
      - {dtypes: [complex], given: [denormal, inf], reason: how complex terms underflow or meet infinity is left open}
      - {dtypes: [float64], given: [huge], reason: the reference's own squares overflow; ops that take none include it again}

  # For a variant of a row that has no batch whose rank the generator could vary.
  six_dimensions: {only: {given: [permuted], reason: the variant is for six dimensions that cannot be merged}}

  # Much work for each element: the longest sizes run in few dtypes.
  costly:
    family: summing
    exclude:
      - {sizes: [past_65536, largest], except: [{dtypes: [float32]}, {dtypes: [float16], dims: [w], sizes: [past_65536]}], reason: too slow}
      - {operands: [all], given: [transposed], sizes: [past_65536], reason: too slow}
      - {sizes: [past_32768], reason: too slow}
      - {dtypes: [float64, integral], sizes: [past_4096], reason: too slow}
      - {given: [int64], reason: some of these ops take integers on one backend and not on another}
