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
    # Nothing is computed, so values that are hard on a formula tell little.
    without: ["*=tiny", "*=ties"]

  # Each result is a sum of many terms.
  summing:
    dtypes: [floating]
    mixes: true
    differentiable: true
    # Whether a partial sum overflows depends on the order of its terms.
    # In float64 the reference's own squares overflow, so only ops that take none restore `huge`.
    without: ["*=large", "*/complex*/*=denormal", "*/complex*/*=inf", "*/float64/*=huge"]

  # For a variant of a row that has no batch whose rank the generator could vary.
  six_dimensions: {without: ["*", "!*=permuted"]}

  # Much work for each element: the longest sizes run in few dtypes.
  costly:
    family: summing
    without: ["*=65603", "total=*", "!*/float32/*=65603", "!*/float32/total=*", "!*/float16/w=65603", "*=65603,all=transposed",
              "*=32835", "*=int64", "*/float64/*=4163", "*/*int*/*=4163"]
